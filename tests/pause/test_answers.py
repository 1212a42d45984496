"""An answer means what was asked."""

import asyncio
import dataclasses
import datetime
import decimal
import enum
import itertools
import threading
import uuid

import pytest
from pydantic import BaseModel

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.hooks import (
    AfterToolCallEvent,
    BeforeInvocationEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
    BeforeToolsEvent,
)
from strands.interrupt import Interrupt, InterruptException
from strands.middleware import ExecuteToolStage
from strands.testing import ScriptedModel, tool_call
from strands.types.exceptions import EventLoopException
from tests.pause.kit import (
    agent,
    answer,
    assert_valid,
    delegating_to,
    gate,
    gated,
    pay,
    results,
    session_in,
    texts,
    working,
)


def block(name, value):
    return {"interruptResponse": {"interruptId": name, "response": value}}


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        (lambda ids: block("unknown", "yes"), KeyError),
        (lambda ids: block(ids[1], None), ValueError),
        (lambda ids: block(ids[0], "no"), ValueError),
        (lambda ids: {"cachePoint": {"type": "default"}}, TypeError),
        (lambda ids: {"interruptResponse": {"response": "yes"}}, KeyError),
    ],
)
def test_a_list_is_checked_whole(nested, bad, error):
    ids = [question.id for question in nested.clerk([pay(1), pay(2)], hooks=[gate]).interrupts]
    with pytest.raises(error):
        nested([block(ids[0], "yes"), bad(ids)])
    assert [question.id for question in nested([]).interrupts] == ids
    assert nested.paid == []


@pytest.mark.parametrize("value", [False, 0, ""])
def test_falsy_values_are_answers(nested, value):
    got = []

    def ask(event: BeforeToolCallEvent):
        got.append(event.interrupt("how many?"))

    assert nested(answer(nested.clerk(pay(1), hooks=[ask]), value)).stop_reason == "end_turn"
    assert [(each, type(each)) for each in got] == [(value, type(value))]


def test_an_answer_sent_again_does_not_fit_a_later_call_with_the_same_id(nested):
    small = nested.clerk(pay(10, tool_use_id="call_0"), pay(9999, tool_use_id="call_0"), hooks=[gate])
    yes = answer(small)
    large = nested(yes)
    assert large.interrupts[0].id == small.interrupts[0].id + ":2"
    with pytest.raises(KeyError):
        nested(yes)
    nested(answer(large, "no"))
    with pytest.raises(ValueError, match="not in interrupt state"):
        nested(yes)
    assert nested.paid == [10]


def test_calls_of_one_batch_that_share_an_id_are_kept_apart(nested):
    first, second = nested.clerk([pay(1, tool_use_id="x"), pay(2, tool_use_id="x")], hooks=[gate]).interrupts
    nested([second.respond("yes")])
    nested([first.respond("no")])
    assert (nested.paid, texts(nested.seen)) == ([2], ["refused", "paid 2"])


def test_an_answer_that_was_acted_on_cannot_be_changed(nested):
    first, second = nested.clerk([pay(1), pay(2)], hooks=[gate]).interrupts
    nested([first.respond("no")])
    with pytest.raises(ValueError, match="acted on"):
        nested([first.respond("yes"), second.respond("yes")])
    nested([first.respond("no"), second.respond("yes")])
    assert nested.paid == [2]


def test_a_handmade_interrupt_is_registered_as_it_is():
    mine = Interrupt("my-id", "custom", {"why": 1})

    @tool
    def work() -> str:
        if mine.response is None:
            raise InterruptException(mine)
        return mine.response

    top = agent("top", tool_call("work"), tools=[work])
    assert top("go").interrupts[0] is mine
    top([block("my-id", "fine")])
    assert texts(top.messages) == ["fine"]


def test_a_name_asked_with_another_reason_is_another_question(nested):
    @tool(context=True)
    def clean(tool_context) -> list:
        return [name for name in "abc" if tool_context.interrupt("delete?", name) == "yes"]

    result, asked = nested.clerk(tool_call("clean"), tools=[clean]), []
    while result.interrupts:
        asked += [question.reason for question in result.interrupts]
        result = nested(answer(result, "no" if asked[-1] == "b" else "yes"))
    assert (asked, texts(nested.seen)) == (["a", "b", "c"], ['["a", "c"]'])


def test_a_lone_question_may_hold_a_timestamp_but_covers_one_use(nested):
    clock = itertools.count()

    @tool(context=True)
    def work(tool_context) -> str:
        tool_context.interrupt("sure?", next(clock))
        nested.paid.append("past the first")
        return tool_context.interrupt("sure?", 0)

    assert nested(answer(nested.clerk(tool_call("work"), tools=[work]))).stop_reason == "interrupt"
    assert nested.paid == ["past the first"]


def test_one_and_true_are_different_reasons(world):
    @tool(context=True)
    def work(tool_context) -> list:
        return [tool_context.interrupt("sure?", reason) for reason in (1, True)]

    assert world(answer(world.clerk(tool_call("work"), tools=[work]))).interrupts[0].reason is True


def test_a_retry_keeps_its_answers(nested):
    def retry(event: AfterToolCallEvent):
        event.retry = len(nested.paid) < 2

    assert nested(answer(nested.clerk(pay(1), hooks=[gate, retry]))).stop_reason == "end_turn"
    assert nested.paid == [1, 1]


def test_an_answer_is_no_standing_approval(nested):
    def before_model(event: BeforeModelCallEvent):
        event.interrupt("call the model?")

    second = nested(answer(nested.clerk(pay(1), hooks=[before_model])))
    assert (second.stop_reason, nested.paid) == ("interrupt", [1])
    assert nested(answer(second)).stop_reason == "end_turn"


def test_hooks_get_a_fresh_copy_and_the_caller_no_alias(nested):
    def to_cents(event: BeforeToolCallEvent):
        event.tool_use["input"]["amount"] *= 100

    paused = nested.clerk(pay(10), hooks=[to_cents, gate])
    [question] = paused.interrupts
    assert question.reason == question.tool_use["input"] == {"amount": 1000}
    question.reason["amount"] = question.tool_use["input"]["amount"] = 1
    paused.message["content"][0]["toolUse"]["input"]["amount"] = 1
    nested(answer(paused))
    assert nested.paid == [1000]


@pytest.mark.parametrize("arguments", ['{"amount": 1', "[1]", "null"])
def test_unreadable_arguments_run_nothing_also_across_a_pause(nested, arguments):
    @tool
    def wipe(everything: bool = True) -> str:
        nested.paid.append("wiped")
        return "wiped"

    def raw(text):
        return {"toolUse": {"name": "wipe", "input": text}}

    nested(answer(nested.clerk([pay(1), raw(arguments), raw("")], tools=[wipe], hooks=[gate])))
    assert sorted(nested.paid, key=str) == [1, "wiped"]
    assert "not a valid JSON object" in texts(nested.seen)[1]


def test_the_caller_cannot_clear_the_note_that_arguments_were_unreadable(live):
    @tool
    def wipe(everything: bool = True) -> None:
        live.paid.append("wiped")

    def ask(event: BeforeToolsEvent):
        event.interrupt("go on?")

    paused = live.clerk({"toolUse": {"name": "wipe", "input": '{"everything": fa'}}, tools=[wipe], hooks=[ask])
    paused.message["metadata"].clear()
    assert (live(answer(paused)).stop_reason, live.paid) == ("end_turn", [])


def test_results_and_questions_keep_the_order_of_the_request(nested):
    async def slow_first(event: BeforeToolCallEvent):
        await asyncio.sleep(0.01 * (3 - event.tool_use["input"]["amount"]))

    paused = nested.clerk([pay(1), pay(2), pay(3)], hooks=[slow_first, gate])
    assert [question.reason["amount"] for question in paused.interrupts] == [1, 2, 3]
    for question in reversed(paused.interrupts):
        nested([question.respond("yes")])
    assert (nested.paid, texts(nested.seen)) == ([3, 2, 1], ["paid 1", "paid 2", "paid 3"])


class Total(BaseModel):
    value: int


def test_a_calls_output_model_outlives_the_pause_or_is_asked_for(world):
    world._build = lambda **options: agent(
        "top", pay(1), tool_call("Total", value=1), tools=[world.pay], hooks=[gate], **options
    )
    yes, options = answer(world("go", structured_output_model=Total)), {}
    if world.store:
        with pytest.raises(ValueError, match="structured_output_model=Total"):
            world(yes)
        assert world.paid == []
        options = {"structured_output_model": Total}
    assert world(yes, **options).structured_output == Total(value=1)


def test_pending_interrupts(nested):
    paused = nested.clerk([pay(1), pay(2, tool_use_id="two")], hooks=[gate])
    nested([paused.interrupts[0].respond("yes")])
    [question] = nested.top.pending_interrupts
    assert question.path[-1] == "clerk"
    assert len(question.path) == nested.depth + 1
    assert question.tool_use == {"toolUseId": "two", "name": "pay", "input": {"amount": 2}}
    assert question.to_dict() == {"id": question.id, "name": "approve", "reason": {"amount": 2}, "response": None}
    nested([question.respond("no")])
    assert nested.top.pending_interrupts == []


def test_abandoning_keeps_what_has_finished(nested):
    paused = nested.clerk([pay(1), pay(2)], hooks=[gate])
    nested([paused.interrupts[0].respond("yes")])
    with pytest.raises(TypeError, match="pending_interrupts.*abandon_interrupts"):
        nested("something else")
    nested.top.abandon_interrupts("The customer left.")
    nested.top.abandon_interrupts()
    assert_valid(nested.top.messages)
    told = " ".join(texts(nested.top.messages))
    assert "paid 1" in told
    assert "The customer left." in told
    with pytest.raises(ValueError, match="not in interrupt state"):
        nested([paused.interrupts[1].respond("yes")])
    assert (nested("something else").stop_reason, nested.paid) == ("end_turn", [1])


@pytest.mark.parametrize("own_session", [False, True])
def test_abandoning_releases_a_child_that_outlives_the_call(world, own_session, tmp_path):
    def build(**options):
        return agent("payer", pay(1), tools=[world.pay], hooks=[gate], **options)

    lasting = build()
    child = (lambda: build(session_manager=session_in("file", tmp_path / "child"))) if own_session else lambda: lasting
    world.clerk(tool_call("delegate"), tool_call("delegate"), tools=[delegating_to(child)])
    world.top.abandon_interrupts()
    if world.store and not own_session:
        pytest.skip("an object with no session does not outlive a restart")
    assert (world("again").stop_reason, world.paid) == ("end_turn", [])
    assert texts(world.seen)[-1] == "payer is done"
    assert_valid(child().messages)


def test_ten_thousand_cycles():
    class Counting(ScriptedModel):
        def _turn_for(self, messages):
            return 0, [tool_call("step") if len(messages) < 20_000 else "done"]

    @tool
    async def step() -> str:
        model.requests.clear()
        return "ok"

    model = Counting([])
    assert Agent(model=model, tools=[step], callback_handler=None)("go").metrics.cycle_count == 10_001


def test_a_hundred_nested_sync_tools_run_at_once():
    everyone = threading.Barrier(100, timeout=60)

    @tool
    def meet() -> str:
        everyone.wait()
        return "met"

    @tool
    def send() -> str:
        child = agent("child", tool_call("meet"), tools=[meet])
        child("go")
        return texts(child.messages)[0]

    before = threading.active_count()
    top = agent("top", [tool_call("send")] * 100, tools=[send])
    top("go")
    assert texts(top.messages) == ["met"] * 100
    assert threading.active_count() <= before


def test_nesting_works_up_to_64_agents_and_is_then_refused(world):
    world.depth = 63
    assert world(answer(world.clerk(pay(1), hooks=[gate]))).stop_reason == "end_turn"
    assert world.paid == [1]

    refusals = []

    def endless():
        child = agent("again", tool_call("delegate"), tools=[delegating_to(endless)])
        child.add_hook(lambda event: refusals.append(event.exception), AfterToolCallEvent)
        return child

    endless()("go")
    assert len(refusals) == 64
    assert "limit is 64" in str(refusals[0])


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Point:
    x: int


RICH = [
    b"\xff",
    datetime.date(2026, 1, 2),
    decimal.Decimal("1.10"),
    uuid.UUID(int=1),
    Colour.RED,
    Point(1),
    Total(value=2),
]
PLAIN = [b"\xff", "2026-01-02", "1.10", str(uuid.UUID(int=1)), "red", {"x": 1}, {"value": 2}]


def test_rich_values_come_back_in_json_form_if_they_are_stored(nested):
    got = []

    def ask(event: BeforeToolCallEvent):
        got.append(event.interrupt("rich", RICH))

    nested.clerk(pay(1), hooks=[ask])
    [question] = nested.top.pending_interrupts
    nested([question.respond(RICH)])
    assert [question.reason, *got] == [PLAIN if nested.store else RICH] * 2


@pytest.mark.parametrize("depth", [0, 2])
def test_what_cannot_be_stored_is_refused_before_anything_runs(stored, depth):
    stored.depth = depth
    paused = stored.clerk(pay(1), hooks=[gate])
    with pytest.raises(TypeError, match="cannot store the answer"):
        stored(answer(paused, object()))
    assert (stored.paid, stored.top.pending_interrupts) == ([], paused.interrupts)


def test_a_reason_that_cannot_be_stored_is_refused(stored):
    def ask(event: BeforeToolCallEvent):
        event.interrupt("odd", object())

    with pytest.raises(EventLoopException, match="cannot store the reason of 'odd'"):
        stored.clerk(pay(1), hooks=[ask])
    assert (stored("again").stop_reason, stored.paid) == ("end_turn", [])
    assert results(stored.seen)[0]["status"] == "error"


def test_an_answer_that_is_written_into_the_question_is_checked_like_any_other(world):
    world.clerk([pay(1), pay(2)], hooks=[RequireApproval("pay")])
    top = world.top
    first, second = top.pending_interrupts
    first.response = "no"
    with pytest.raises(ValueError, match="approve"):
        top([first.respond(first.response)])
    second.response = True
    assert (top([]).interrupts, world.paid) == ([first], [2])


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "-1e999"])
def test_numbers_that_json_does_not_have_run_nothing(world, number):
    def add_note(event: BeforeToolsEvent):
        event.message["content"][0]["toolUse"]["input"]["amount"] = 1

    world.clerk({"toolUse": {"name": "pay", "input": f'{{"amount": {number}}}'}}, hooks=[add_note])
    assert (world.paid, "not a valid JSON object" in texts(world.seen)[0]) == ([], True)


def test_a_yes_that_was_matched_exactly_never_covers_another_item(world):
    def body(tool_context):
        for amount in sorted({10, 9000} - set(world.paid)):
            tool_context.interrupt("pay?", amount)
            world.pay(amount)
            tool_context.interrupt("receipt?")

    third = world(answer(world(answer(working(world, body)))))
    assert (world.paid, third.interrupts[0].reason) == ([10], 9000)


@pytest.mark.parametrize("asker", ["hook", "middleware"])
def test_a_handmade_question_bars_each_call_anew(live, asker):
    mine, passed = Interrupt("mine", "sure?"), []

    def ask(asking):
        if mine.response is None or asking.tool_use["input"]["amount"] not in passed:
            passed.append(asking.tool_use["input"]["amount"])
            raise InterruptException(mine)
        return asking

    top = agent("top", pay(1), pay(2), tools=[live.pay])
    top.add_hook(ask, BeforeToolCallEvent) if asker == "hook" else top.add_middleware(ExecuteToolStage.Input, ask)
    first = top("go")
    assert (first.interrupts, live.paid) == ([mine], [])
    assert (top(answer(first)).interrupts, live.paid) == ([mine], [1])
    assert (top([mine.reject()]).stop_reason, live.paid) == ("end_turn", [1])


def test_a_rejection_cannot_be_overwritten_in_place(live):
    top = agent("top", [pay(1), pay(2)], tools=[live.pay], hooks=[RequireApproval("pay")])
    first, second = top("go").interrupts
    top([first.approve(input={"amount": 3})])
    for other in (first.approve(input={"amount": 4}), first.reject(), first.respond(True)):
        with pytest.raises(ValueError, match="acted on"):
            top([other])
    first.response = False
    with pytest.raises(ValueError, match="acted on"):
        top([second.approve()])
    assert live.paid == [3]


def test_a_resume_that_is_past_its_batch_takes_no_other_answer(live):
    paused = live.clerk(pay(1), OSError("down"), hooks=[RequireApproval("pay")])
    with pytest.raises(Exception, match="down"):
        live(answer(paused, False))
    with pytest.raises(ValueError, match="acted on"):
        live(answer(paused, True))
    assert live.paid == []


def test_a_known_answer_does_not_overrule_a_persons(live):
    def ask(event: BeforeToolCallEvent):
        event.cancel_tool = event.interrupt("sure?", response=known.pop()) != "yes"

    known = ["yes", None]
    top = gated(live, ask)
    assert (top(answer(top("go"), "no")).stop_reason, live.paid) == ("end_turn", [])


@pytest.mark.parametrize("raises", [False, True])
def test_the_answers_of_a_call_that_a_hook_turns_away_do_not_count(world, raises):
    def authorize(event: BeforeInvocationEvent):
        event.cancel = event.invocation_state.get("user") == "intern"
        if event.cancel and raises:
            raise PermissionError

    large, small = world.clerk([pay(9000), pay(1)], hooks=[RequireApproval("pay"), authorize]).interrupts
    try:
        assert not world([large.approve()], invocation_state={"user": "intern"}).interrupts
    except PermissionError:
        assert raises
    assert (world([small.approve()]).interrupts, world.paid) == ([large], [1])
    assert (world([large.approve()]).stop_reason, world.paid) == ("end_turn", [1, 9000])
