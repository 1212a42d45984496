"""Prompts, events, results and errors of a plain call. The orders and shapes are those of strands-agents 1.70.0."""

import asyncio
import contextvars
import json
import threading

import pytest

from strands import Agent, ModelRetryStrategy, tool
from strands.agent import AgentResult, NullConversationManager, SlidingWindowConversationManager
from strands.hooks import AfterModelCallEvent, BeforeModelCallEvent
from strands.testing import ScriptedModel, tool_call
from strands.types.exceptions import (
    ConcurrencyException,
    ContextWindowOverflowException,
    EventLoopException,
    IdempotencyAbortedError,
    MaxTokensReachedException,
    ModelThrottledException,
)
from tests.agent.models import Ending, add, kinds, said
from tests.pause.kit import agent, assert_valid, session_in, texts


@pytest.mark.parametrize("prompt", ["hi", [{"text": "hi"}], [said("user", "hi")]])
def test_prompt_forms(prompt):
    talker = agent("talker")
    assert str(talker(prompt)) == "talker is done\n"
    assert talker.model.requests[0]["messages"] == [said("user", "hi")]
    assert all(message["tracking_id"] for message in talker.messages)


@pytest.mark.parametrize(
    ("prompt", "problem"),
    [
        (" ", "blank"),
        ([{"text": ""}], "blank"),
        (5, "must be of type"),
        ([{"what": 1}], "must be of type"),
        ([tool_call("add")], "cannot contain 'toolUse'"),
        ({"checkpointResume": {}}, "checkpointing=True"),
    ],
)
def test_bad_prompts_change_nothing(prompt, problem):
    talker = agent("talker")
    with pytest.raises(ValueError, match=problem):
        talker(prompt)
    assert talker.messages == []


async def test_the_stream_and_the_callback_get_the_same_events():
    @tool
    async def count():
        yield 1

    called = []
    worker = Agent(
        ScriptedModel([tool_call("count"), "One."]), tools=[count], callback_handler=lambda **e: called.append(e)
    )
    events = [event async for event in worker.stream_async("go", invocation_state={"tenant": 7, "data": "hidden"})]
    cycle = ["start", "start_event_loop", "delta", "message"]
    assert kinds(events) == ["init_event_loop", *cycle, "tool_stream_event", "message", "start", *cycle, "result"]
    assert (events, {type(event) for event in events}) == (called, {dict})
    last_delta = [event for event in events if "delta" in event][-1]
    assert (last_delta["data"], last_delta["tenant"], last_delta["agent"]) == ("One.", 7, worker)


def test_metrics_and_usage():
    result = agent("adder", [tool_call("add", a=1, b=2), tool_call("add")], tools=[add])("go")
    totals = result.metrics.tool_metrics["add"]
    assert (result.metrics.cycle_count, totals.success_count, totals.error_count) == (2, 1, 1)
    assert result.invocation_context.usage == {"turns_taken": 2, "inputTokens": 4, "outputTokens": 3, "totalTokens": 7}
    assert [(each.model_id, each.usage["totalTokens"]) for each in result.invocation_context.usage_by_model] == [
        ("scripted", 7)
    ]
    assert [step.name for step in result.metrics.traces[0].children][::3] == ["stream_messages", "Recursive call"]
    restored = AgentResult.from_dict(json.loads(json.dumps(result.to_dict())))
    assert (restored.message, result.context_size) == (result.message, 3)


def test_a_subclass_that_replaces_the_stream_sees_every_call():
    class Loud(Agent):
        async def stream_async(self, prompt, **options):
            async for event in super().stream_async(prompt.upper(), **options):
                yield event

    loud = Loud(ScriptedModel(["ok"]), callback_handler=None)
    assert (str(loud("hi")), loud.messages[0]["content"]) == ("ok\n", [{"text": "HI"}])


async def test_a_sync_call_works_inside_a_loop_and_carries_context_to_tools():
    tenant = contextvars.ContextVar("tenant")
    tenant.set("acme")
    worker = agent("worker", tool_call("who"), tools=[tool(name="who")(lambda: tenant.get())])
    worker("go")
    assert texts(worker.messages) == ["acme"]


def test_an_edit_of_the_history_reaches_the_next_request():
    @tool(context=True)
    def rewrite(tool_context) -> str:
        tool_context.agent.messages[0]["content"] = [{"text": "edited"}]
        return "ok"

    @tool(context=True)
    def replace(tool_context) -> str:
        tool_context.invocation_state["messages"][0] = said("user", "replaced")
        return "ok"

    worker = agent("worker", tool_call("rewrite"), tool_call("replace"), tools=[rewrite, replace])
    worker("first")
    assert [request["messages"][0]["content"][0]["text"] for request in worker.model.requests] == [
        "first",
        "edited",
        "replaced",
    ]


def test_calls_that_cannot_run_get_error_results():
    @tool
    def broken() -> str:
        return "replaced below"

    async def raising(*arguments, **options):
        raise OSError("no disk")
        yield

    async def silent(*arguments, **options):
        yield "progress"

    mute = tool(name="mute")(lambda: None)
    broken.stream, mute.stream = raising, silent
    worker = agent("worker", [*map(tool_call, ["ghost", "a b", "broken", "mute"])], tools=[broken, mute])
    worker("go")
    assert texts(worker.messages) == [
        "Unknown tool: ghost",
        "Error: tool_name=<a b> | invalid tool name pattern",
        "Error: no disk",
        "Error: tool 'mute' did not return a result",
    ]


@pytest.mark.parametrize(("prompt", "told"), [("next", "Tool was interrupted."), (None, "3")])
def test_a_history_that_ends_on_a_call(prompt, told):
    dangling = {"role": "assistant", "content": [tool_call("add", tool_use_id="x", a=1, b=2)]}
    worker = agent("worker", "unused", tools=[add], messages=[said("user", "go"), dangling])
    worker(prompt)
    assert texts(worker.messages) == [told]
    assert_valid(worker.messages)


def test_a_tool_can_stop_the_loop():
    @tool(context=True)
    def stop(tool_context) -> None:
        tool_context.invocation_state["request_state"]["stop_event_loop"] = True

    result = agent("worker", tool_call("stop"), tools=[stop])("go")
    assert (result.stop_reason, result.state) == ("tool_use", {"stop_event_loop": True})


@pytest.mark.parametrize(("before", "raised"), [([], OSError), ([tool_call("add", a=1, b=2)], EventLoopException)])
async def test_a_model_error_is_wrapped_after_the_first_cycle(before, raised):
    events = []
    with pytest.raises(raised, match="down"):
        async for event in agent("worker", *before, OSError("down"), tools=[add]).stream_async("go"):
            events.append(event)
    assert events[-1] == {"force_stop": True, "force_stop_reason": "down"}


async def test_throttling_is_retried_and_told():
    turns = iter([ModelThrottledException("slow down"), "through"])
    worker = agent("worker", lambda messages: next(turns), retry_strategy=ModelRetryStrategy(initial_delay=0.001))
    events = [event async for event in worker.stream_async("go")]
    assert [event["event_loop_throttled_delay"] for event in events if "event_loop_throttled_delay" in event] == [0.001]
    assert str(events[-1]["result"]) == "through\n"


def test_a_cancel_ends_the_wait_for_a_retry():
    worker = agent("worker", ModelThrottledException("slow down"), retry_strategy=ModelRetryStrategy(initial_delay=900))
    signal = threading.Event()
    worker.add_hook(lambda event: signal.set(), AfterModelCallEvent)
    assert (worker("go", cancel_signal=signal).stop_reason, len(worker.model.requests)) == ("cancelled", 1)


@pytest.mark.parametrize("hook", [BeforeModelCallEvent, AfterModelCallEvent])
def test_a_cancel_message_is_the_reply_and_does_not_outlive_the_call(hook):
    worker, first = agent("worker", tool_call("add", a=1, b=2), tools=[add]), iter([True])
    worker.add_hook(lambda event: next(first, False) and worker.cancel(message="Closing."), hook)
    result = worker("go")
    assert (result.stop_reason, str(result), "3" in texts(worker.messages)) == ("cancelled", "Closing.\n", False)
    worker.cancel()
    assert worker("again").stop_reason == "end_turn"


def test_a_deferred_cancel_lets_the_batch_finish():
    stop = tool(name="stop")(lambda: worker.cancel(after_current_tools=True))
    worker = agent("worker", [tool_call("stop"), tool_call("add", a=1, b=2)], tools=[stop, add])
    assert (worker("go").stop_reason, texts(worker.messages)[1]) == ("cancelled", "3")


def test_an_overflow_shortens_the_history_or_reaches_the_caller():
    def reply(messages):
        return ContextWindowOverflowException("too long") if len(messages) > 3 else "fits"

    def worker(manager):
        history = [said(role, "earlier") for role in ["user", "assistant"] * 3]
        return Agent(ScriptedModel([reply] * 4), history, conversation_manager=manager, callback_handler=None)

    assert str(worker(SlidingWindowConversationManager())("go")) == "fits\n"
    with pytest.raises(ContextWindowOverflowException):
        worker(NullConversationManager())("go")


def test_a_call_that_is_cut_off_by_the_token_limit_does_not_run():
    worker = Agent(Ending([["Adding", tool_call("add", a=1, b=2)]], "max_tokens"), tools=[add], callback_handler=None)
    with pytest.raises(MaxTokensReachedException):
        worker("go")
    assert [list(block) for block in worker.messages[-1]["content"]] == [["text"], ["text"]]


async def test_filtered_output_stays_out_of_the_history():
    worker = Agent(Ending(["half an ans"], "content_filtered"), callback_handler=None)
    events = [event async for event in worker.stream_async("go")]
    assert (str(events[-1]["result"]), "half" in json.dumps(worker.messages)) == ("half an ans\n", False)


def test_a_model_that_names_no_tool_gets_three_tries():
    model = Ending(["hmm"], "tool_use")
    with pytest.raises(ValueError, match="named no tool"):
        Agent(model, callback_handler=None)("go")
    assert len(model.requests) == 3


def test_a_guardrail_redacts_results_and_keeps_them_paired(tmp_path):
    class Guarded(ScriptedModel):
        async def stream(self, messages, *arguments, **options):
            if len(messages) > 1:
                yield {"redactContent": {"redactUserContentMessage": "[blocked]"}}
            async for chunk in super().stream(messages, *arguments, **options):
                yield chunk

    model, session = Guarded([tool_call("add", a=1, b=2), "Sorry."]), session_in("file", tmp_path)
    worker = Agent(model, tools=[add], callback_handler=None, session_manager=session)
    worker("go")
    restored = agent("worker", session_manager=session_in("file", tmp_path))
    assert texts(worker.messages) == texts(restored.messages) == ["[blocked]"]
    assert_valid(worker.messages)


def test_a_model_that_never_waits_is_cancelled_between_two_chunks():
    class Endless(ScriptedModel):
        def stream(self, *arguments, **options):
            return self

        def __aiter__(self):
            return self

        async def __anext__(self):
            worker.cancel()
            return {"contentBlockDelta": {"delta": {"text": "more"}}}

    worker = Agent(Endless([]), callback_handler=None)
    assert worker("go").stop_reason == "cancelled"


def test_a_stateful_model_keeps_the_history_itself():
    class Stateful(ScriptedModel):
        stateful = True

    worker = Agent(Stateful(["ok"]), callback_handler=None)
    assert (str(worker("go")), worker.messages) == ("ok\n", [])
    with pytest.raises(ValueError, match="stateful"):
        Agent(Stateful([]), conversation_manager=NullConversationManager())


def held(**options):
    """An agent whose tool waits for the event."""
    release = asyncio.Event()

    @tool
    async def wait() -> None:
        await release.wait()

    return agent("worker", tool_call("wait"), tools=[wait], **options), release


async def started(worker, **options):
    call = asyncio.ensure_future(worker.invoke_async("go", **options))
    await asyncio.sleep(0)
    return call


async def test_a_busy_agent_refuses_others_and_shares_its_result_with_a_duplicate():
    worker, release = held()
    first, duplicate = await started(worker, idempotency_token=1), await started(worker, idempotency_token=1)
    with pytest.raises(ConcurrencyException):
        await worker.invoke_async("go", idempotency_token=2)
    with pytest.raises(ConcurrencyException, match="record_direct_tool_call=False"):
        worker.tool.wait()
    release.set()
    assert await first is await duplicate


async def test_a_duplicate_learns_that_its_original_was_aborted():
    worker, _ = held()
    first, duplicate = await started(worker, idempotency_token=1), await started(worker, idempotency_token=1)
    first.cancel()
    with pytest.raises(IdempotencyAbortedError):
        await duplicate


async def test_reentrant_calls_overlap():
    worker, release = held(concurrent_invocation_mode="unsafe_reentrant")
    first = await started(worker)
    assert (await worker.invoke_async("go")).stop_reason == "end_turn"
    release.set()
    assert (await first).stop_reason == "end_turn"


def test_direct_calls_are_recorded_unless_told_not_to():
    worker = agent("worker", tools=[tool(name="add-up")(lambda a, b: a + b)])
    assert worker.tool.add_up(a=1, b=2, record_direct_tool_call=False)["content"] == [{"text": "3"}]
    assert worker.messages == []
    worker.tool.add_up(a=1, b=2, user_message_override="Sum.")
    assert [message["role"] for message in worker.messages] == ["user", "assistant"] * 2
    assert (texts(worker.messages), worker.messages[0]["content"][0]) == (["3"], {"text": "Sum.\n"})
    with pytest.raises(AttributeError, match="'ghost' not found"):
        worker.tool.ghost()


def test_a_snapshot_carries_the_chosen_fields_and_the_parts_of_subsystems():
    source, target, loaded = agent("a", system_prompt="Be brief.", state={"n": 1}), agent("b"), []
    source.add_snapshot_part("extra", lambda: [1], print)
    target.add_snapshot_part("extra", list, loaded.append)
    source("hi")
    target.load_snapshot(source.take_snapshot(preset="session", include=["system_prompt"], exclude=["state"]))
    assert (target.messages, target.system_prompt, target.state.get(), loaded) == (
        source.messages,
        "Be brief.",
        {},
        [[1]],
    )
    assert target.messages[0] is not source.messages[0]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"background_tasks": "yes"}, TypeError),
        ({"hooks": ["no"]}, ValueError),
        ({"state": [1]}, ValueError),
        ({"sandbox": "here"}, TypeError),
        ({"retry_strategy": 3}, ValueError),
        ({"aux_model": 3}, TypeError),
        ({"agent_id": "a/b"}, ValueError),
    ],
)
def test_bad_arguments_are_named(options, error):
    with pytest.raises(error, match=f"(?i){next(iter(options)).rstrip('s')}"):
        agent("worker", **options)


def test_the_history_is_an_attribute_that_can_be_inspected_and_deleted():
    worker = agent("worker")
    del worker.messages
    assert (hasattr(Agent, "messages"), hasattr(worker, "messages")) == (True, False)


def test_a_guardrail_redacts_a_prompt_with_no_session():
    class Guarded(ScriptedModel):
        async def stream(self, *arguments, **options):
            yield {"redactContent": {"redactUserContentMessage": "[blocked]"}}
            async for chunk in super().stream(*arguments, **options):
                yield chunk

    worker = Agent(Guarded(["Sorry."]), callback_handler=None)
    worker("a secret")
    assert worker.messages[0]["content"] == [{"text": "[blocked]"}]


def test_a_timer_that_one_sync_call_leaves_does_not_fire_in_the_next():
    timers = []

    @tool
    async def watch() -> str:
        """Leave a timer behind."""
        timers.append(asyncio.get_running_loop().call_later(60, print))
        return "watching"

    Agent(ScriptedModel([tool_call("watch"), "Done."]), tools=[watch], callback_handler=None)("Go.")
    assert timers[0].cancelled()
