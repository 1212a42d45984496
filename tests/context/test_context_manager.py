import asyncio
import random
import re
import subprocess
import sys

import pytest

from strands import Agent, ToolContext, tool
from strands.agent.conversation_manager.compression.pin_message import pin_message
from strands.context_manager import STRATEGY_PRESET_NAMES, ContextManager, Offload
from strands.models._summarize import SummarizeResult
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.types.exceptions import ContextWindowOverflowException
from tests.context.support import (
    REDACTION,
    QueueModel,
    approve,
    assert_valid,
    build,
    call,
    chat,
    exchange,
    results,
    text,
)

PNG = {"image": {"format": "png", "source": {"bytes": b"\x89PNG\xff"}}}


@tool
def log(word: str = "line", lines: int = 2000) -> str:
    """Give numbered lines."""
    return "\n".join(f"{word} {n}" for n in range(1, lines + 1))


@tool(context=True)
def pay(tool_context: ToolContext) -> str:
    """Pay, once someone agrees."""
    return f"paid: {tool_context.interrupt('sure?')}"


def using(*strategies, **options):
    return {"strategies": list(strategies), **options}


def references(messages):
    return re.findall(r"\[ref: (\S+)]", text(messages))


def fetch(agent, reference, **arguments):
    return agent.tool.retrieve_context(reference=reference, record_direct_tool_call=False, **arguments)


def fetched(agent, reference, **arguments):
    return "\n".join(item["text"] for item in fetch(agent, reference, **arguments)["content"])


@pytest.fixture
def offloaded():
    agent = build(QueueModel(call("log", "c1")), tools=[log], context_manager="auto")
    agent("go")
    return agent


def test_a_large_result_reaches_the_model_as_a_preview(offloaded):
    (item,) = results(offloaded.model.requests[1])[0]["content"]
    assert list(item) == ["text"]
    assert re.fullmatch(r"\[Truncated: 1 block, ~[\d,]+ tokens]\n\nline 1\n.*line 2000 \[ref: c1]", item["text"], re.S)
    assert len(item["text"]) < 3200
    assert fetched(offloaded, "c1") == log()


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ({"pattern": "e 1000$", "context_lines": 1}, ["  999| line 999", "> 1000| line 1000", "  1001| line 1001"]),
        ({"pattern": "e (7|9)$", "context_lines": 0}, ["> 7| line 7", "---", "> 9| line 9"]),
        ({"line_range": {"start": 1999, "end": 5000}}, ["  1999| line 1999", "  2000| line 2000"]),
        ({"pattern": "5", "line_range": {"start": 5, "end": 6}}, ["> 5| line 5", "  6| line 6"]),
    ],
)
def test_part_of_the_original_can_be_fetched(offloaded, arguments, rows):
    assert fetched(offloaded, "c1", **arguments).split("\n")[2:] == rows


@pytest.mark.parametrize("pattern", ["(", "(.*)*x", ".*.*.*.*x"])
def test_a_broken_or_explosive_pattern_is_plain_text(offloaded, pattern):
    assert "taken as plain text" in fetched(offloaded, "c1", pattern=pattern)


@pytest.mark.parametrize("reference", ["nope", "", "..", "../../c1"])
def test_an_unknown_reference_is_an_error_result(offloaded, reference):
    result = fetch(offloaded, reference)
    assert result["status"] == "error"
    assert "reference not found" in result["content"][0]["text"]


def test_what_the_model_fetches_is_not_offloaded_again():
    agent = build(
        QueueModel(call("log", "c1"), call("retrieve_context", "c2", reference="c1")),
        tools=[log],
        context_manager="auto",
    )
    agent("go")
    assert results(agent.model.requests[2])[1]["content"] == [{"text": log()}]


def test_results_that_share_a_call_id_keep_their_own_originals():
    agent = build(QueueModel(call("log", word="a"), call("log", word="b")), tools=[log], context_manager="auto")
    agent("go")
    assert [fetched(agent, each) for each in references(agent.messages)] == [log("a"), log("b")]


@pytest.mark.parametrize(("target", "left"), [(["read"], "write"), (["!tool::read"], "read")])
def test_a_target_picks_tools_by_name(target, left):
    history = [*chat(1)[:1], *exchange("x", "read", "read"), *exchange("x", "write", "write"), chat(1)[1]]
    agent = build(messages=history, context_manager=using(Offload.drop(target).when(context_utilization="0.001%")))
    agent("go")
    assert [word for word in ("read", "write") if word in text(agent.messages)] == [left]


def test_stale_results_go_and_recent_or_pinned_ones_stay():
    history = [*chat(1)[:1], *(message for n in range(8) for message in exchange(f"c{n}", f"out{n}")), chat(1)[1]]
    pin_message(history, 1)
    agent = build(messages=history, context_manager=using("stale_tool_cleanup"))
    agent("go")
    assert re.findall(r"out\d", text(agent.messages)) == ["out0", "out3", "out4", "out5", "out6", "out7"]
    assert fetched(agent, "c1") == "out1"


def test_media_is_seen_first_and_comes_back_as_bytes():
    agent = build(messages=chat(1), context_manager=using(Offload.drop("media").when(preserve_recent=1)))
    agent([PNG])
    agent([PNG])
    assert [sum(PNG in message["content"] for message in request) for request in agent.model.requests] == [1, 1]
    assert fetch(agent, references(agent.messages)[0])["content"] == [PNG]


def test_a_full_window_is_summarized_and_the_originals_stay_within_reach():
    agent = build(QueueModel(window=1500), messages=chat(8, padding=400), context_manager="auto")
    agent("go")
    assert_valid(agent.messages)
    assert "the gist" in text(agent.model.requests[-1])
    assert "u3" not in text(agent.messages)
    assert "u3" in fetched(agent, references(agent.messages)[0])


def test_a_providers_own_summary_goes_back_untouched():
    signed = {"summary": {"provider": "p", "text": "short", "signature": "sig"}}

    class Compacting(QueueModel):
        async def summarize(self, messages, **kwargs):
            return SummarizeResult([signed])

    agent = build(Compacting(window=1500), messages=chat(8, padding=400), context_manager="auto")
    agent("go")
    assert agent.messages[1]["content"][0] == signed
    assert_valid(agent.messages)


def test_a_failed_summary_loses_nothing():
    strategy = Offload.summarize("*", {"model": QueueModel(RuntimeError("down"))}).when(preserve_recent=2)
    agent = build(messages=chat(4), context_manager=using(strategy))
    agent("go")
    assert len(agent.messages) == 10


def test_a_block_is_summarized_by_the_chosen_model():
    strategy = Offload.summarize("tool_results", {"model": QueueModel("many lines")}).when(block_threshold=100)
    agent = build(QueueModel(call("log")), tools=[log], context_manager=using(strategy))
    agent("go")
    assert text(agent.messages[2:3]).endswith("many lines [ref: call]")


def test_an_overflow_is_retried_with_less():
    agent = build(QueueModel(refuses_over=1500), messages=chat(10, padding=400), context_manager=using())
    assert agent("go").stop_reason == "end_turn"
    assert_valid(agent.messages)


def test_an_overflow_that_nothing_can_mend_reaches_the_caller():
    with pytest.raises(ContextWindowOverflowException):
        build(QueueModel(refuses_over=10), context_manager="auto")("word " * 100)


@pytest.mark.parametrize("seed", range(30))
def test_any_strategy_leaves_a_valid_history_with_its_pins_and_request(seed):
    dice = random.Random(seed)
    history = []
    for turn in range(6):
        ask, answer = chat(turn + 1)[-2:]
        history += [ask, *(message for _ in range(dice.randrange(3)) for message in exchange("same")), answer]
    pins = dice.sample(range(len(history)), 3)
    for at in pins:
        history[at]["content"].append({"text": f"pin{at}!"})
        pin_message(history, at)
    method = dice.choice(
        [
            Offload.drop("*"),
            Offload.summarize("*", {"model": QueueModel()}),
            Offload.truncate("*", {"preview_tokens": 9}),
        ]
    )
    model = QueueModel(call("log", lines=1), call("log", lines=2), call("pay"), call("log", lines=3))
    strategy = method.when(preserve_recent=dice.randrange(1, 5))
    agent = build(model, tools=[log, pay], messages=history, context_manager=using(strategy))
    assert agent(approve(agent("the request"))).stop_reason == "end_turn"
    for request in model.requests:
        assert_valid(request)
        assert all(words in text(request) for words in ["the request", *(f"pin{at}!" for at in pins)])
    assert references(agent.messages)


@pytest.mark.parametrize("durable", [False, True])
def test_the_archive_outlives_a_restart_and_goes_with_its_session(tmp_path, durable):
    storage = LocalFileStorage(str(tmp_path))

    def open_agent(*turns):
        session = SnapshotSessionManager("s", storage=storage)
        manager = {"archive": {"storage": storage} if durable else True}
        return session, build(QueueModel(*turns), tools=[log], context_manager=manager, session_manager=session)

    open_agent(call("log"))[1]("go")
    session, agent = open_agent()
    assert fetched(agent, "call") == log()
    asyncio.run(session.delete_session())
    assert asyncio.run(storage.list()) == []


@pytest.mark.parametrize("durable", [False, True])
def test_what_a_guardrail_redacts_leaves_the_archive(tmp_path, durable):
    storage = LocalFileStorage(str(tmp_path))
    session = SnapshotSessionManager("s", storage=storage)
    manager = {"archive": {"storage": storage} if durable else True}
    build(QueueModel(REDACTION), context_manager=manager, session_manager=session)("my secret")
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"[redacted]" in stored
    assert b"my secret" not in stored


def test_custom_strategies_run_in_order_and_a_failing_one_is_skipped():
    seen = []

    class Broken:
        name = "broken"

        async def apply(self, context):
            raise RuntimeError("bug")

    class Watching:
        name = "watching"

        def init(self, agent, archive=None):
            seen.append(archive)

        async def apply(self, context):
            seen.append((context.archive, round(context.utilization, 1), context.overflow))
            return False

    agent = build(QueueModel(window=1000), context_manager=using(Broken(), Watching(), archive=False))
    agent("x" * 2000)
    assert seen == [None, (None, 0.5, False)]
    assert agent.tool_names == []


def test_agents_that_share_a_manager_do_not_share_an_archive():
    manager = ContextManager()
    first, second = (build(QueueModel(call("log")), tools=[log], context_manager=manager) for _ in range(2))
    first("go")
    assert (fetch(first, "call")["status"], fetch(second, "call")["status"]) == ("success", "error")
    with pytest.warns(UserWarning, match="archive_for"):
        assert manager.archive is manager.archive_for(second)


@pytest.mark.parametrize("name", ["summarize_context", "truncate_context"])
def test_in_agentic_mode_the_model_makes_room_itself(name):
    model = QueueModel(call("pin_context", select=[4]), call(name, keep_recent=2))
    agent = build(model, messages=chat(10), context_manager="agentic")
    agent("go")
    assert_valid(agent.messages)
    words = text(agent.messages).split()
    assert "u2" in words
    assert "u1" not in words
    assert "/ 100,000 tokens" in text(model.requests[-1][-1:])
    assert "<context-status>" not in text(agent.messages)


@pytest.mark.parametrize("preset", STRATEGY_PRESET_NAMES)
def test_each_preset_leaves_a_short_conversation_alone(preset):
    agent = build(messages=chat(3), context_manager=using(preset))
    agent("go")
    assert text(agent.messages) == text(chat(3)) + "\ngo\nok"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: build(context_manager="automatic"), "agentic"),
        (lambda: build(plugins=[ContextManager()]), "context_manager="),
        (lambda: ContextManager(strategies=["tidy"]), "stale_tool_cleanup"),
        (lambda: Offload.drop("tool_result"), "Unknown target"),
        (lambda: Offload.drop(["a", "!a"]), "matches nothing"),
        (lambda: Offload.drop("*").when(context_utilization=80), "80%"),
        (lambda: Offload.drop("*").when(preserve_recent=0.5), "preserve_recent"),
        (lambda: Offload.drop("media").when(block_threshold=5), "hide media"),
        (lambda: Offload.truncate("tool_results").when(block_threshold=500), "preview_tokens"),
        (lambda: build(context_manager=using(Offload.drop("*"))), "every message"),
        (lambda: build(context_manager=using(Offload.drop("*").when(context_utilization=10**6))), "never be reached"),
    ],
)
def test_bad_settings_name_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.filterwarnings("ignore:FileSessionManager is deprecated")
def test_a_message_log_session_is_refused(tmp_path):
    with pytest.raises(ValueError, match="SnapshotSessionManager"):
        build(context_manager="auto", session_manager=FileSessionManager("s", storage_dir=str(tmp_path)))


def test_old_names_work_and_warn_at_the_callers_line():
    with pytest.warns(DeprecationWarning, match="stash") as caught:
        assert Agent(model=QueueModel(), context_manager={"stash": False}).context_manager.stash is None
    assert [each.filename for each in caught] == [__file__] * 2
    program = "from strands.experimental.context_manager import Offload, StashConfig"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert run.stderr.startswith("<string>:1: DeprecationWarning")
