"""Hook events, their order, and what they may change."""

import pytest

from strands import tool
from strands.hooks import (
    AfterInvocationEvent,
    AfterModelCallEvent,
    AfterToolCallEvent,
    AfterToolsEvent,
    BeforeInvocationEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
    BeforeToolsEvent,
    HookOrder,
    HookRegistry,
    MessageAddedEvent,
)
from strands.interrupt import InterruptException
from strands.testing import tool_call
from strands.types.exceptions import EventLoopException
from tests.agent.models import add, said
from tests.pause.kit import agent, answer, assert_valid, texts

MODEL = [BeforeModelCallEvent, AfterModelCallEvent, MessageAddedEvent]
TOOLS = [BeforeToolsEvent, BeforeToolCallEvent, AfterToolCallEvent, AfterToolsEvent, MessageAddedEvent]
ORDER = [BeforeInvocationEvent, MessageAddedEvent, *MODEL, *TOOLS, *MODEL, AfterInvocationEvent]


def adder(event_type=None, **changes):
    worker = agent("adder", tool_call("add", a=1, b=2), tools=[add, tool(name="join")(lambda a, b: f"{a}{b}")])
    if event_type is not None:
        worker.add_hook(lambda event: [setattr(event, *change) for change in changes.items()], event_type)
    return worker


def test_the_order_of_events():
    worker, seen = adder(), []
    worker.add_hook(seen.append, ORDER)
    result = worker("go")
    assert [*map(type, seen)] == ORDER
    assert {event.invocation_context for event in seen} == {result.invocation_context}


@pytest.mark.parametrize(("event_type", "order"), [(BeforeInvocationEvent, "cabd"), (AfterInvocationEvent, "cbad")])
def test_the_order_of_callbacks(event_type, order):
    worker, seen = adder(), []
    for name, rank in {"d": HookOrder.SDK_LAST, "a": 0, "b": 0, "c": -0.5}.items():
        worker.add_hook(lambda event, name=name: seen.append(name), event_type, order=rank)
    worker("go")
    assert "".join(seen) == order


@pytest.mark.parametrize("event_type", dict.fromkeys(ORDER))
def test_other_fields_are_read_only(event_type):
    with pytest.raises((AttributeError, EventLoopException), match="Property agent is not writable"):
        adder(event_type, agent=None)("go")


@pytest.mark.parametrize(
    ("event_type", "changes", "reply", "told"),
    [
        (BeforeInvocationEvent, {"cancel": True}, "invocation denied by hook", []),
        (BeforeModelCallEvent, {"cancel": "Not now."}, "Not now.", []),
        (BeforeToolsEvent, {"cancel": True}, "adder is done", ["Tool cancelled by hook"]),
        (AfterToolsEvent, {"end_turn": [{"text": "Enough."}]}, "Enough.", ["3"]),
        (
            BeforeToolCallEvent,
            {"tool_use": {"toolUseId": "x", "name": "join", "input": {"a": 4, "b": 5}}},
            "adder is done",
            ["45"],
        ),
        (
            AfterToolCallEvent,
            {"result": {"toolUseId": "x", "status": "success", "content": [{"text": "7"}]}},
            "adder is done",
            ["7"],
        ),
    ],
)
def test_what_hooks_may_change(event_type, changes, reply, told):
    worker = adder(event_type, **changes)
    assert (str(worker("go")).strip(), texts(worker.messages)) == (reply, told)
    assert_valid(worker.messages)


def test_a_hook_replaces_the_prompt_and_another_goes_on():
    worker, more = adder(BeforeInvocationEvent, messages=[said("user", "other")]), iter(["more"])
    worker.add_hook(lambda event: setattr(event, "resume", next(more, None)), AfterInvocationEvent)
    assert (str(worker("go")), worker.messages[0]["content"]) == ("adder again\n", [{"text": "other"}])


def test_a_hook_answers_the_pause_itself():
    def reply(event: AfterInvocationEvent):
        event.resume = answer(event.result) if event.result.interrupts else None

    worker = adder()
    worker.add_hook(lambda event: event.interrupt("sure?"), BeforeToolCallEvent)
    worker.add_hook(reply)
    assert (worker("go").stop_reason, texts(worker.messages)) == ("end_turn", ["3"])


def test_a_known_answer_asks_nobody():
    worker = adder()
    worker.add_hook(
        lambda event: setattr(event, "cancel_tool", event.interrupt("why?", response="no")), BeforeToolCallEvent
    )
    assert (worker("go").stop_reason, texts(worker.messages)) == ("end_turn", ["no"])


def test_denying_a_resume_leaves_the_pause():
    worker, denials = adder(), iter([False, True, False])
    worker.add_hook(lambda event: event.interrupt("sure?"), BeforeToolCallEvent)
    worker.add_hook(lambda event: setattr(event, "cancel", next(denials)), BeforeInvocationEvent)
    yes = answer(worker("go"))
    assert (str(worker(yes)), len(worker.messages)) == ("invocation denied by hook\n", 2)
    assert str(worker(yes)) == "adder is done\n"


def test_a_model_retry_is_counted():
    def again(event: AfterModelCallEvent):
        event.retry = event.attempt_count < 3

    talker = agent("talker", hooks=[again])
    assert (talker("go").metrics.accumulated_usage["outputTokens"], len(talker.messages)) == (3, 2)


@pytest.mark.parametrize("also", [False, True])
def test_results_are_kept_when_the_hook_after_them_fails(also):
    worker = adder()
    worker.add_hook(lambda event: 1 / 0, AfterToolsEvent)
    worker.add_hook(lambda event: also and texts([event.message]) and {}["lost"], MessageAddedEvent)
    with pytest.raises(EventLoopException, match="lost" if also else "division") as caught:
        worker("go")
    assert ("also failed" in str(getattr(caught.value.__cause__, "__notes__", "")), texts(worker.messages)) == (
        also,
        ["3"],
    )


@pytest.mark.parametrize("reports_usage", [False, True])
def test_the_projected_size_grows_with_the_history(reports_usage):
    worker, sizes = adder(), []
    worker.add_hook(lambda event: sizes.append(event.projected_input_tokens), BeforeModelCallEvent)
    if not reports_usage:
        worker.add_hook(lambda event: event.message.pop("metadata", None), MessageAddedEvent)
    worker("go")
    assert sizes[1] == 3 if reports_usage else sizes[1] > sizes[0] > 50


def test_a_count_that_fails_is_no_error():
    worker, sizes = adder(), []
    worker.model.count_tokens = None
    worker.add_hook(lambda event: sizes.append(event.projected_input_tokens), BeforeModelCallEvent)
    assert (worker("go").stop_reason, sizes) == ("end_turn", [None, None])


def test_event_types_come_from_annotations():
    class Both:
        def __call__(self, event: BeforeToolsEvent | AfterToolsEvent):
            seen.append(type(event))

    seen = []
    agent("adder", tool_call("add", a=1, b=2), tools=[add], hooks=[Both()])("go")
    assert seen == [BeforeToolsEvent, AfterToolsEvent]
    for callback in (lambda: None, lambda event: None):
        with pytest.raises(ValueError, match="cannot infer event type"):
            HookRegistry().add_callback(None, callback)


def test_an_event_that_is_built_by_hand_can_ask():
    worker = adder()
    event = BeforeToolCallEvent(worker, add, {"toolUseId": "x", "name": "add", "input": {}}, {})
    with pytest.raises(InterruptException) as pause:
        event.interrupt("sure?")
    pause.value.interrupt.response = "yes"
    assert event.interrupt("sure?") == "yes"
