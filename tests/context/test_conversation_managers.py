import pytest

from strands import Agent, ToolContext, tool
from strands.agent.conversation_manager import (
    NullConversationManager,
    SlidingWindowConversationManager,
    SummarizingConversationManager,
)
from strands.agent.conversation_manager.compression.pin_message import is_pinned, pin_message, unpin_message
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel
from strands.types.exceptions import ContextWindowOverflowException
from tests.context.support import QueueModel, approve, assert_paired, build, call, chat, exchange, results, text

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SESSIONS = {
    "file": lambda folder: FileSessionManager("s", storage_dir=str(folder)),
    "snapshot": lambda folder: SnapshotSessionManager("s", storage=LocalFileStorage(str(folder))),
}


@tool
def work(size: int = 4) -> str:
    """Give so many characters."""
    return "x" * size


@tool(context=True)
def pay(tool_context: ToolContext) -> str:
    """Pay, once someone agrees."""
    return f"paid: {tool_context.interrupt('sure?')}"


def test_the_default_keeps_forty_messages():
    agent = build(messages=chat(30))
    agent("next")
    assert len(agent.messages) == 40
    assert text(agent.messages).startswith("u11\n")
    assert agent.conversation_manager.removed_message_count == 22


@pytest.mark.parametrize("window", range(8))
@pytest.mark.parametrize("per_turn", [False, True])
def test_a_window_never_parts_a_call_from_its_result(window, per_turn):
    model = QueueModel(*(call("work", f"c{n}") for n in range(5)))
    manager = SlidingWindowConversationManager(window, per_turn=per_turn)
    agent = build(model, tools=[work], messages=chat(2), conversation_manager=manager)
    agent("go")
    for request in model.requests:
        assert_paired(request)
        assert request[0]["role"] == "user"
        assert "go" in text(request).split()
    assert_paired(agent.messages)


@pytest.mark.parametrize("session", SESSIONS.values(), ids=SESSIONS)
@pytest.mark.parametrize("window", [0, 1, 2, 3])
def test_a_pause_outlives_any_window_and_a_restart(tmp_path, session, window):
    def open_agent(*turns):
        manager = SlidingWindowConversationManager(window)
        return build(
            QueueModel(*turns), tools=[work, pay], conversation_manager=manager, session_manager=session(tmp_path)
        )

    first = open_agent("hello", call("work", "a"), call("work", "b"), call("pay", "c"))
    first("hi")
    paused = first("go")
    second = open_agent()
    assert second(approve(paused)).stop_reason == "end_turn"
    (request,) = second.model.requests
    assert_paired(request)
    assert request[0]["role"] == "user"
    assert results(request)[-1]["content"] == [{"text": "paid: yes"}]


@pytest.mark.parametrize("session", SESSIONS.values(), ids=SESSIONS)
def test_pinned_messages_outlive_the_window_and_restarts(tmp_path, session):
    for n in range(8):
        manager = SlidingWindowConversationManager(4, pin_first=2)
        agent = build(QueueModel(f"a{n}"), conversation_manager=manager, session_manager=session(tmp_path))
        agent(f"u{n}")
    assert text(agent.messages).split() == ["u0", "a0", "u6", "a6", "u7", "a7"]


def test_a_pin_covers_the_other_half_of_an_exchange_and_leaves_no_trace():
    messages = [*chat(1)[:1], *exchange("a"), *exchange("b")]
    pin_message(messages, 2)
    assert [is_pinned(messages, at) for at in range(5)] == [False, True, True, False, False]
    unpin_message(messages, 2)
    assert "metadata" not in messages[2]


def test_an_overflow_shortens_a_result_before_it_costs_messages():
    agent = build(QueueModel(call("work", size=20_000), refuses_over=1000), tools=[work], messages=chat(2))
    agent("go")
    assert len(agent.messages) == 8
    assert "[truncated: 19600 chars removed]" in text(agent.model.requests[-1])


def test_an_overflow_drops_old_messages_until_the_request_fits():
    agent = build(QueueModel(refuses_over=450), messages=chat(6, padding=400))
    agent("go")
    assert text(agent.model.requests[0]).startswith("u4")


@pytest.mark.parametrize(
    "manager", [SlidingWindowConversationManager, NullConversationManager, SummarizingConversationManager]
)
def test_an_overflow_that_nothing_can_mend_reaches_the_caller(manager):
    agent = build(QueueModel(refuses_over=10), conversation_manager=manager())
    with pytest.raises(ContextWindowOverflowException):
        agent("word " * 100)


@pytest.mark.parametrize("session", SESSIONS.values(), ids=SESSIONS)
def test_a_summary_replaces_old_messages_and_is_restored(tmp_path, session):
    def open_agent():
        manager = SummarizingConversationManager(0.5, preserve_recent_messages=2)
        return build(QueueModel(refuses_over=450), conversation_manager=manager, session_manager=session(tmp_path))

    agent = open_agent()
    for n in range(9):
        agent(f"u{n}" + "." * 400)
    assert text(agent.messages[:1]) == "the gist"
    assert "u0" not in text(agent.messages)
    assert text(open_agent().messages) == text(agent.messages)


def test_a_summarizing_agent_keeps_its_own_history():
    helper = build(QueueModel("notes"), messages=chat(1))
    manager = SummarizingConversationManager(0.5, 2, summarization_agent=helper)
    agent = build(QueueModel(refuses_over=600), messages=chat(4, padding=400), conversation_manager=manager)
    agent("go")
    assert text(agent.messages[:1]) == "notes"
    assert text(helper.messages) == "u0\na0"


def test_proactive_compression_acts_before_the_model_refuses():
    manager = SummarizingConversationManager(0.5, 2, proactive_compression={"compression_threshold": 0.5})
    agent = build(QueueModel(window=1000), messages=chat(4, padding=400), conversation_manager=manager)
    agent("go")
    assert text(agent.model.requests[-1]).startswith("the gist")


def test_a_failed_precaution_does_not_fail_the_call():
    manager = SummarizingConversationManager(0.5, 2, proactive_compression=True)
    agent = build(QueueModel(RuntimeError("down"), window=1000), messages=chat(4, 400), conversation_manager=manager)
    assert str(agent("go")).strip() == "ok"
    assert len(agent.messages) == 10


def test_the_default_manager_counts_no_tokens():
    class Uncountable(QueueModel):
        async def stream(self, messages, *args, **kwargs):
            async for chunk in QueueModel(call("work") if len(messages) == 1 else "ok").stream(messages):
                yield chunk

        async def count_tokens(self, *args, **kwargs):
            counted.append(args)
            return 0

    counted = []
    build(Uncountable(), tools=[work])("go")
    assert counted == []


@pytest.mark.parametrize(
    "options", [{"window_size": -1}, {"per_turn": 0}, {"proactive_compression": {"compression_threshold": 1.5}}]
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match="window_size|per_turn|compression_threshold"):
        SlidingWindowConversationManager(**options)


def test_per_turn_can_be_switched_on_later():
    agent = build(messages=chat(5), conversation_manager=SlidingWindowConversationManager(3))
    agent.conversation_manager.per_turn = True
    agent("go")
    assert len(agent.model.requests[0]) == 3


@pytest.mark.parametrize("session", SESSIONS.values(), ids=SESSIONS)
def test_a_restart_after_any_cut_restores_the_same_history(tmp_path, session):
    def open_agent(*turns):
        manager = SlidingWindowConversationManager(3)
        return build(
            QueueModel(*turns), tools=[work, pay], conversation_manager=manager, session_manager=session(tmp_path)
        )

    result = None
    for n, pauses in enumerate([True, True, False, False, True, False]):
        agent = open_agent(call("work", f"a{n}"), call("work", f"b{n}"), *([call("pay", f"c{n}")] if pauses else []))
        result = agent(approve(result) if result and result.interrupts else f"go{n}")
        assert_paired(agent.messages)
        assert open_agent().messages == agent.messages


def test_opening_messages_are_pinned_even_if_the_first_cut_comes_before_they_all_exist():
    manager = SlidingWindowConversationManager(window_size=0, per_turn=True, pin_first=2)
    agent = Agent(ScriptedModel(["Hello."]), conversation_manager=manager, callback_handler=None)
    agent("Hi")
    assert [message["content"] for message in agent.messages] == [[{"text": "Hi"}], [{"text": "Hello."}]]
