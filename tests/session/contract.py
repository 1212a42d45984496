"""What holds of every built-in manager. A subclass's tests get `open_session`, a factory of managers on one store."""

import threading

import pytest

from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.types.exceptions import SessionException
from tests.session.clerk import assert_valid, clerk, said, texts, yes


def blobs_under(session, agent):
    store = session._slot(agent).store
    return getattr(store, "blobs", store)


def watch_writes(blobs):
    """Give a list that gains the key and the thread of each write."""
    writes, write = [], blobs.write

    def watched(key, data, **options):
        writes.append((key, threading.current_thread()))
        return write(key, data, **options)

    blobs.write = watched
    return writes


class SessionContract:
    def test_history_and_state_come_back(self, open_session):
        first = clerk(open_session(), state={"tier": "gold"}, messages=[said("user", "a"), said("assistant", "b")])
        first([{"image": {"format": "png", "source": {"bytes": b"\x89\x00\xff"}}}, {"text": "é \ud83d"}])
        first.state.set("tier", "silver")
        first("again")
        second = clerk(open_session(), state={"ignored": True}, messages=[said("user", "ignored")])
        assert second.messages == first.messages
        assert second.state.get() == {"tier": "silver"}

    def test_agents_and_sessions_are_kept_apart(self, open_session):
        shared = open_session()
        clerk(shared, agent_id="a")("one")
        clerk(shared, agent_id="ab")("two")
        assert texts(clerk(open_session(), agent_id="a")) == ["one", "re: one"]
        assert clerk(open_session("s2"), agent_id="a").messages == []

    def test_a_pause_is_resumed_by_another_manager_and_then_is_gone(self, open_session):
        effects = []
        [question] = clerk(open_session(), effects)("refund O1").interrupts
        assert clerk(open_session(), effects)(yes(question.id)).stop_reason == "end_turn"
        after = clerk(open_session(), effects)
        assert effects == ["email", "O1:10"]
        assert (after.pending_interrupts, len(after.messages)) == ([], 4)
        assert_valid(after.messages)

    def test_trimmed_messages_stay_trimmed(self, open_session):
        def windowed():
            return clerk(open_session(), conversation_manager=SlidingWindowConversationManager(window_size=4))

        for number in range(6):
            windowed()(str(number))
        assert texts(windowed()) == ["4", "re: 4", "5", "re: 5"]

    async def test_writes_happen_off_the_event_loop(self, open_session):
        session = open_session()
        agent = clerk(session)
        writes = watch_writes(blobs_under(session, agent))
        await agent.invoke_async("refund O1")
        await agent.invoke_async(yes(agent.pending_interrupts[0].id))
        assert writes
        assert threading.current_thread() not in [thread for _, thread in writes]

    @pytest.mark.parametrize("damage", [b"", b'{"agent_id": "def', b"[]", b"{}", b"\xff\xfe\xfd"])
    def test_a_damaged_record_is_named_and_left_as_it_is(self, open_session, damage):
        session = open_session()
        agent = clerk(session)
        agent("hi")
        blobs, key = blobs_under(session, agent), session._slot(agent).key
        blobs.write(key, damage)
        with pytest.raises(SessionException) as caught:
            clerk(open_session())
        assert blobs.locate(key) in str(caught.value)
        assert blobs.read(key) == damage

    @pytest.mark.parametrize("name", ["../out", "a/b", "/tmp/out", "a/"])
    def test_an_id_with_a_separator_is_refused(self, open_session, name):
        with pytest.raises(ValueError, match="path separators"):
            open_session(name)
        with pytest.raises(ValueError, match="path separators"):
            clerk(open_session(), agent_id=name)
