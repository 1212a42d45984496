"""The record-by-record managers."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.session import FileSessionManager, RepositorySessionManager
from strands.types.exceptions import SessionException
from strands.types.session import SessionMessage
from tests.session.clerk import assert_valid, clerk, file_session, files, said, texts
from tests.session.contract import watch_writes

AGENT = "session_s/agents/agent_default/"


def calls(*ids):
    return {"role": "assistant", "content": [{"toolUse": {"toolUseId": i, "name": "email", "input": {}}} for i in ids]}


def results(*ids):
    blocks = [{"toolResult": {"toolUseId": i, "status": "success", "content": []}} for i in ids]
    return {"role": "user", "content": blocks}


def test_the_layout_and_the_fields(tmp_path):
    clerk(file_session(tmp_path))("hi")
    stamps = {"created_at", "updated_at"}
    message = {"message", "message_id", "redact_message"}
    assert {name: json.loads(data).keys() - stamps for name, data in files(tmp_path).items()} == {
        "session_s/session.json": {"session_id", "session_type"},
        AGENT + "agent.json": {"agent_id", "state", "conversation_manager_state", "_internal_state"},
        AGENT + "messages/message_0.json": message,
        AGENT + "messages/message_1.json": message,
    }


def test_the_file_manager_says_what_replaces_it(tmp_path):
    with pytest.warns(DeprecationWarning, match="SnapshotSessionManager"):
        FileSessionManager("s", str(tmp_path))


def test_a_turn_that_changes_no_state_writes_only_its_messages(tmp_path):
    session = file_session(tmp_path)
    agent = clerk(session)
    writes = watch_writes(session.blobs)
    agent("hi")
    assert [key for key, _ in writes] == [f"{AGENT}messages/message_{n}.json" for n in (0, 1)]


def test_messages_are_paged_in_numeric_order_among_stray_files(tmp_path):
    session = file_session(tmp_path)
    clerk(session, messages=[said("user", str(number)) for number in range(12)])
    for stray in ("message_01.json", "message_x.json", "message_3.json.bak", ".DS_Store"):
        (tmp_path / AGENT / "messages" / stray).write_text("not ours")
    assert [record.message_id for record in session.list_messages("s", "default", limit=3, offset=8)] == [8, 9, 10]
    assert session.list_messages("s", "default", limit=0) == []


def test_trimmed_messages_are_not_read_and_not_written_over(tmp_path):
    def windowed():
        return clerk(file_session(tmp_path), conversation_manager=SlidingWindowConversationManager(window_size=2))

    windowed()("one")
    windowed()("two")
    (tmp_path / AGENT / "messages/message_0.json").write_text("never read")
    windowed()("three")
    assert texts(windowed()) == ["three", "re: three"]
    assert len(list(tmp_path.rglob("message_*"))) == 6


@pytest.mark.parametrize(
    "tail",
    [
        [calls("a"), said("user", "next")],
        [calls("a", "b"), results("a")],
        [calls("a"), results("a", "a")],
        [calls("a"), results("a"), results("a")],
        [calls("a"), results("other")],
        [calls("a"), calls("b"), results("b")],
        [said("assistant", "no call"), results("a")],
    ],
)
def test_unpaired_calls_are_mended_in_memory_only(tmp_path, tail):
    clerk(file_session(tmp_path), messages=[said("user", "go"), *tail])
    before = files(tmp_path)
    assert_valid(clerk(file_session(tmp_path)).messages)
    assert files(tmp_path) == before


def test_a_redacted_message_leaves_the_store(tmp_path):
    session = file_session(tmp_path)
    agent = clerk(session)
    agent("hello")
    session.append_message(said("user", "card 4111"), agent)
    session.redact_latest_message(said("user", "[redacted]"), agent)
    assert b"card 4111" not in b"".join(files(tmp_path).values())
    assert texts(clerk(file_session(tmp_path))) == ["hello", "re: hello", "[redacted]"]


def test_messages_whose_agent_record_is_lost_are_not_written_over(tmp_path):
    clerk(file_session(tmp_path))("hi")
    (tmp_path / AGENT / "agent.json").unlink()
    before = files(tmp_path)
    with pytest.raises(SessionException, match=r"agent\.json is missing"):
        clerk(file_session(tmp_path))
    assert files(tmp_path) == before


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_workers_may_create_one_session_together(tmp_path):
    start = threading.Barrier(8)

    def work(_):
        start.wait()
        return texts(clerk(FileSessionManager("s", str(tmp_path)), messages=[said("user", "a"), said("user", "b")]))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [["a", "b"]] * 8


def test_deleting_takes_one_session_whole(tmp_path):
    clerk(file_session(tmp_path, "s2"))("kept")
    session = file_session(tmp_path)
    clerk(session)("gone")
    session.delete_session("s")
    assert [path.name for path in tmp_path.iterdir()] == ["session_s2"]
    with pytest.raises(SessionException, match="does not exist"):
        session.delete_session("s")


def test_a_value_with_no_json_form_names_the_record(tmp_path):
    session = file_session(tmp_path)
    with pytest.raises(SessionException, match=r"message_0\.json.*no JSON form"):
        session.append_message({"role": "user", "content": [{"json": object()}]}, clerk(session))


async def test_another_repository_is_called_on_the_agents_own_thread(tmp_path):
    repository = file_session(tmp_path)
    writes = watch_writes(repository.blobs)
    await clerk(RepositorySessionManager("other", repository)).invoke_async("hi")
    assert {thread for _, thread in writes} == {threading.current_thread()}
    assert texts(clerk(file_session(tmp_path, "other"))) == ["hi", "re: hi"]


def test_a_subclass_may_keep_messages_itself_through_the_names_that_agentcore_uses(tmp_path):
    class Batching(RepositorySessionManager):
        def append_message(self, message, agent, **kwargs):
            self._latest_agent_message[agent.agent_id] = SessionMessage.from_message(message, 0)

    session = Batching("other", file_session(tmp_path))
    agent = clerk(session)
    assert (session._is_new_session, session._latest_agent_message) == (True, {"default": None})
    agent("hi")
    assert session._latest_agent_message["default"].message == agent.messages[-1]

    before = files(tmp_path)
    session._last_synced_internal_state.pop("default")  # How it forces the next write.
    session.sync_agent(agent)
    assert files(tmp_path) != before
    assert not Batching("other", file_session(tmp_path))._is_new_session


def test_a_record_with_bytes_survives_plain_json():
    record = SessionMessage({"role": "user", "content": [{"image": {"source": {"bytes": b"\xff"}}}]}, 3)
    stored = json.loads(json.dumps(record.to_dict()))
    assert stored["message"]["content"][0]["image"]["source"]["bytes"] == {"__bytes_encoded__": True, "data": "/w=="}
    assert SessionMessage.from_dict(stored | {"added_later": 1}) == record
