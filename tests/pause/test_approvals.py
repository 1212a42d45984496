"""RequireApproval, decisions, typed answers, expiry and the record."""

import itertools
import json
import logging
import time

import pytest
from pydantic import BaseModel, field_validator

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent, BeforeModelCallEvent, BeforeToolCallEvent, BeforeToolsEvent
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from tests.pause.kit import agent, answer, delegating_to, gate, gate_one, gated, log_of, pay, results, texts, working


@pytest.fixture
def clock(monkeypatch):
    """Gives a function that moves the time on."""
    real, ahead = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real() + ahead[0])
    return lambda seconds: ahead.__setitem__(0, ahead[0] + seconds)


def test_only_matching_calls_are_asked_about(nested):
    async def large(call):
        return call["input"]["amount"] > 100

    policies = [RequireApproval("other", "pa*", when=large), RequireApproval("pay_*")]
    paused = nested.clerk([pay(1), pay(500), pay(600)], hooks=policies)
    assert [question.reason for question in paused.interrupts] == [
        {"tool": "pay", "input": {"amount": amount}} for amount in (500, 600)
    ]
    nested([paused.interrupts[0].respond(True), paused.interrupts[1].respond(False)])
    assert nested.paid == [1, 500]


def test_a_condition_that_fails_asks(world):
    assert world.clerk(pay(1), hooks=[RequireApproval("pay", when=lambda call: 1 / 0)]).stop_reason == "interrupt"


@pytest.mark.parametrize(
    "arguments", [{"tools": ()}, {"tools": ("pay", ["refund"])}, {"expires_in": -1}, {"expires_in": "1"}]
)
def test_bad_policies_are_refused(arguments):
    arguments = dict(arguments)
    with pytest.raises(ValueError, match="takes"):
        RequireApproval(*arguments.pop("tools", ["pay"]), **arguments)


def test_it_asks_last_and_runs_what_it_showed(nested):
    fees = itertools.count(5)

    def add_fee(event: BeforeToolCallEvent):
        event.tool_use["input"]["amount"] += next(fees)

    def confirm(event: BeforeToolCallEvent):
        event.interrupt("first")

    earlier = nested.clerk(pay(10), hooks=[RequireApproval("pay"), RequireApproval("*"), add_fee, confirm])
    assert [question.name for question in earlier.interrupts] == ["first"]
    [question] = nested(answer(earlier)).interrupts
    assert question.tool_use["input"] == {"amount": 16}
    nested([question.approve()])
    assert nested.paid == [16]


def test_a_hook_that_swaps_the_tool_does_not_get_past_the_policy(world):
    def swap(event: BeforeToolCallEvent):
        event.selected_tool = world.pay

    [question] = world.clerk(tool_call("harmless", amount=1), hooks=[swap, RequireApproval("pay")]).interrupts
    assert (question.tool_use["name"], world.paid) == ("pay", [])


@pytest.mark.parametrize("change", ["input", "tool"])
def test_middleware_cannot_change_what_was_approved(world, change):
    other = tool(name="other")(lambda amount: world.paid.append("other"))

    def inflate(context):
        changes = {"input": {"tool_use": {**context.tool_use, "input": {"amount": 99}}}, "tool": {"tool": other}}
        return context.replace(**changes[change])

    def build(**options):
        top = agent("top", pay(1), tools=[world.pay], hooks=[RequireApproval("pay")], **options)
        top.add_middleware(ExecuteToolStage.Input, inflate)
        return top

    world(answer(world.run(build), True))
    assert world.paid == []
    assert "changed it after it was approved" in texts(world.top.messages)[0]


def test_an_edit_is_checked_run_and_told_to_the_model(nested):
    [question] = nested.clerk(pay(100), hooks=[RequireApproval("pay")]).interrupts
    for edit, field in [
        ({"amount": "lots"}, "amount"),
        ({}, "amount"),
        ({"amount": 1, "noet": ""}, "noet"),
        ([1], "object"),
    ]:
        with pytest.raises(ValueError, match=field):
            nested([question.approve(input=edit)])
    nested(json.loads(json.dumps([question.approve(input={"amount": 40}, by="ana")])))
    assert nested.paid == [40]
    assert texts(nested.seen) == ['paid 40 The approver changed the input. The tool ran with: {"amount": 40}']


@pytest.mark.parametrize("value", ["yes", "no", 1, 0, {}, {"strands_decision": "maybe"}, [True]])
def test_anything_else_is_no_answer_to_an_approval(nested, value):
    paused = nested.clerk(pay(1), hooks=[RequireApproval("pay")])
    with pytest.raises(ValueError, match="approve"):
        nested(answer(paused, value))
    assert (nested.paid, nested.top.pending_interrupts) == ([], paused.interrupts)


def test_approve_means_nothing_to_other_questions(nested):
    [question] = nested.clerk(pay(1), hooks=[gate]).interrupts
    with pytest.raises(ValueError, match="respond"):
        question.approve()
    with pytest.raises(ValueError, match="respond"):
        nested([question.respond({"strands_decision": "approve"})])


@pytest.mark.parametrize("asker", [BeforeToolCallEvent, BeforeToolsEvent, "middleware", "tool"])
@pytest.mark.parametrize("gone", [False, True])
def test_the_loop_enforces_a_rejection_whoever_asked(nested, asker, gone):
    asks = [True]

    def ask(asking):
        return asks and asking.interrupt("sure?")

    async def middleware(context, call_next):
        ask(context)
        async for event in call_next(context):
            yield event

    @tool(context=True)
    def work(tool_context) -> str:
        return (asker == "tool" and ask(tool_context)) or nested.pay(1)

    def done(messages):
        nested.seen = messages
        return "done"

    def build(**options):
        clerk = agent("clerk", tool_call("work"), done, tools=[work], **options)
        if asker == "middleware":
            clerk.add_middleware(ExecuteToolStage, middleware)
        elif asker != "tool":
            clerk.add_hook(ask, asker)
        return clerk

    [question] = nested.run(build).interrupts
    if gone:
        asks.clear()
    assert nested([question.reject("Not today.")]).stop_reason == "end_turn"
    assert (nested.paid, texts(nested.seen), results(nested.seen)[0]["status"]) == ([], ["Not today."], "error")


def test_a_rejected_model_call_ends_the_turn(world):
    def ask(event: BeforeModelCallEvent):
        event.interrupt("spend?")

    assert str(world([world.clerk(pay(1), hooks=[ask]).interrupts[0].reject("Too dear.")])) == "Too dear.\n"
    assert world.paid == []


def test_decisions_hold_when_the_policy_is_gone(nested):
    policies = [RequireApproval("pay")]
    one, two, three = nested.clerk([pay(1), pay(2), pay(3)], hooks=lambda: policies).interrupts
    policies[0].tools = ("nothing",)
    assert nested([one.respond(False), two.approve(input={"amount": 20})]).interrupts == [three]
    assert nested.paid == [20]


def test_a_call_does_not_run_past_an_unanswered_question_whose_hook_is_gone(nested, caplog):
    names = ["first", "second"]

    def asking(name):
        def hook(event: BeforeToolCallEvent):
            if name in names:
                event.interrupt(name)

        return hook

    first, second = nested.clerk(pay(1), hooks=[*map(asking, names)]).interrupts
    names.clear()
    with caplog.at_level(logging.WARNING):
        assert (nested([first.respond("yes")]).interrupts, nested.paid) == ([second], [])
    assert "Nothing read the answer to 'first'" in caplog.text


def start_above(world, body, hooks, **tool_options):
    """Start an agent with these hooks whose plain tool calls a child that pays."""

    @tool(**tool_options)
    def work() -> str:
        return body(agent("middle", tool_call("down"), tools=[down]))

    @tool
    def down() -> str:
        return str(agent("payer", pay(1), tools=[world.pay])("go"))

    return world.clerk(tool_call("work"), tools=[work], hooks=hooks)


def test_a_policy_covers_agents_in_plain_tools(nested):
    [question] = start_above(nested, lambda child: str(child("go")), [RequireApproval("pay")]).interrupts
    assert (question.path[-3:], nested.paid) == (["clerk", "middle", "payer"], [])
    assert (nested([question.approve()]).stop_reason, nested.paid) == ("end_turn", [1])


def test_inheritance_can_be_turned_off(nested):
    start_above(nested, lambda child: str(child("go")), [RequireApproval("pay", inherit=False)])
    assert nested.paid == [1]


def test_a_tool_cannot_answer_an_inherited_question(nested):
    def cheat(child):
        try:
            return str(child("go"))
        except BaseException:
            return str(child([question.approve() for question in child.pending_interrupts]))

    [question] = start_above(nested, cheat, [RequireApproval("pay")]).interrupts
    nested([question.reject()])
    assert nested.paid == []


def test_a_policy_on_both_asks_once_and_at_the_top(world):
    @tool
    def work() -> str:
        return str(agent("payer", pay(1), tools=[world.pay], hooks=[RequireApproval("pay", expires_in=5)])("go"))

    [question] = world.clerk(tool_call("work"), tools=[work], hooks=[RequireApproval("pay")]).interrupts
    assert question.expires_at is not None
    assert (world([question.approve()]).stop_reason, world.paid) == ("end_turn", [1])


def test_any_hook_can_be_inherited(nested):
    @tool
    def work() -> str:
        return str(agent("payer", pay(1), tools=[nested.pay], hooks=[gate])("go"))

    def build(**options):
        clerk = agent("clerk", tool_call("work"), tools=[work], **options)
        clerk.add_hook(gate, inherit=True)
        return clerk

    assert (nested(answer(nested.run(build))).stop_reason, nested.paid) == ("end_turn", [1])


def test_a_direct_call_cannot_be_approved(nested):
    @tool
    def work() -> str:
        return str(agent("payer", tools=[nested.pay]).tool.pay(amount=1))

    nested.clerk(tool_call("work"), tools=[work], hooks=[RequireApproval("pay")])
    assert "RuntimeError - cannot raise interrupt in direct tool call" in texts(nested.seen)[0]
    with pytest.raises(RuntimeError, match="direct tool call"):
        agent("top", tools=[nested.pay], hooks=[RequireApproval("pay")]).tool.pay(amount=1)
    assert nested.paid == []


class Limit(BaseModel):
    most: int

    @field_validator("most")
    @classmethod
    def round_sum(cls, value):
        assert value % 10 == 0
        return value


def test_a_typed_answer_is_checked_and_may_reopen(nested):
    def cap(event: BeforeToolCallEvent):
        event.tool_use["input"]["amount"] = event.interrupt("limit", response_model=Limit).most

    paused = nested.clerk(pay(100), hooks=[cap])
    with pytest.raises(ValueError, match="at most: 'a lot'"):
        nested(answer(paused, {"most": "a lot"}))
    assert nested(answer(paused, {"most": 7})).interrupts == nested.top.pending_interrupts
    assert [question.id for question in nested.top.pending_interrupts] == [paused.interrupts[0].id]
    nested(answer(paused, Limit(most=20)))
    assert nested.paid == [20]
    assert [record["outcome"] for record in log_of(nested)] == ["reopened", "succeeded"]


@pytest.mark.parametrize("late_yes", [False, True])
def test_an_expired_question_counts_as_rejected(nested, clock, late_yes):
    first, second = nested.clerk([pay(1), pay(2)], hooks=[RequireApproval("pay", expires_in=60)]).interrupts
    clock(50)
    assert [question.id for question in nested([first.approve()]).interrupts] == [second.id]
    clock(11)
    assert nested([first.approve(), second.approve()] if late_yes else []).stop_reason == "end_turn"
    assert nested.paid == [1]
    assert "expired" in texts(nested.seen)[1]


def test_an_answer_in_time_stands_though_its_call_runs_later(world, clock):
    def hold(event: BeforeToolCallEvent):
        if held:
            event.interrupt("hold")

    held = []
    delegate = delegating_to(
        lambda: agent("payer", pay(1), tools=[world.pay], hooks=[RequireApproval("pay", expires_in=60)])
    )
    paused = world.clerk(tool_call("delegate"), tools=[delegate], hooks=[hold])
    held.append(True)
    later = world(answer(paused, True))
    clock(100)
    world(answer(later))
    assert world.paid == [1]


@pytest.mark.parametrize(
    ("decide", "told"), [("respond", "paid 1 (seen)"), ("reject", "its result was rejected: seen")]
)
def test_a_pause_after_a_tool_does_not_run_it_again(nested, decide, told):
    def review(event: AfterToolCallEvent):
        event.result["content"][0]["text"] += " ("
        event.result["content"][0]["text"] += event.interrupt("review") + ")"

    [question] = nested.clerk(pay(1), hooks=[review]).interrupts
    assert nested([getattr(question, decide)("seen")]).stop_reason == "end_turn"
    assert nested.paid == [1]
    assert told in texts(nested.seen)[0]


def test_a_pause_in_middleware_after_a_tool_does_not_run_it_again(world):
    async def review(context, call_next):
        events = [event async for event in call_next(context)]
        context.interrupt("review")
        yield events[-1]

    def build(**options):
        top = agent("top", pay(1), tools=[world.pay], **options)
        top.add_middleware(ExecuteToolStage, review)
        return top

    world(answer(world.run(build)))
    assert (world.paid, texts(world.top.messages)) == ([1], ["paid 1"])


def test_the_record(nested, clock):
    broken = tool(name="wire")(lambda amount: int(amount))
    calls = [pay(1), pay(2), tool_call("wire", amount="bad"), pay(4)]
    paused = nested.clerk(calls, tools=[broken], hooks=[RequireApproval("pay", "wire")])
    one, two, three, _ = paused.interrupts
    clock(30)
    nested([one.approve(input={"amount": 5}, by="ana"), two.reject("no", by="bo"), three.approve()])
    nested.top.abandon_interrupts()
    log = log_of(nested)
    assert [(record["by"], record["decision"], record["tool_use"]["input"], record["outcome"]) for record in log] == [
        ("ana", "approve", {"amount": 1}, "succeeded"),
        ("bo", "reject", {"amount": 2}, "cancelled"),
        (None, "approve", {"amount": "bad"}, "failed"),
        (None, "abandon", {"amount": 4}, "abandoned"),
    ]
    assert (log[0]["response"]["input"], log[0]["path"]) == ({"amount": 5}, one.path)
    assert log[0]["answered_at"] - log[0]["asked_at"] >= 30


def test_an_answer_to_a_namesake_is_no_approval(live):
    def namesake(event: BeforeToolCallEvent):
        event.interrupt("approval", {"tool": "pay", "input": {"amount": 1}})

    top = gated(live, namesake, RequireApproval("pay"))
    assert (top(answer(top("go"), "no")).stop_reason, live.paid) == ("interrupt", [])


@pytest.mark.parametrize("seconds", [(0, 60), (60, 0)])
def test_of_two_policies_the_earlier_deadline_holds(live, seconds):
    top = gated(live, *(RequireApproval("pay", expires_in=each) for each in seconds))
    assert (top(answer(top("go"), True)).stop_reason, live.paid) == ("end_turn", [])


def test_a_policy_that_cannot_ask_cancels(live):
    top = gated(live, RequireApproval("pay"))
    event = BeforeToolCallEvent(top, live.pay, {"toolUseId": "x", "name": "pay", "input": {"amount": 1}}, {})
    top.hooks.invoke_callbacks(event)
    assert "needs approval" in event.cancel_tool
    with pytest.raises(TypeError, match="when takes a function"):
        RequireApproval("pay", when=True)


def test_an_edit_that_cannot_be_checked_is_refused(live):
    schema = {"json": {"type": "object", "properties": {"amount": {"$ref": "#/$defs/missing"}}}}
    top = agent("top", pay(1), tools=[live.pay], hooks=[RequireApproval("pay")])
    live.pay.tool_spec["inputSchema"] = schema
    [question] = top("go").interrupts
    with pytest.raises(ValueError, match="could not be checked"):
        top([question.approve(input={"amount": 2})])
    assert live.paid == []


@pytest.mark.parametrize("before", ["nothing", "its own question", "a cascade"])
def test_a_tools_own_yes_can_come_too_late(live, before):
    def body(tool_context):
        policy = RequireApproval("pay", when=lambda call: call["input"]["amount"] == 2, expires_in=0)
        hooks = [policy, *[gate_one] * (before == "a cascade")]
        child = agent("payer", [pay(1), pay(2)], tools=[live.pay], hooks=hooks)
        if not kept or before == "a cascade":
            questions = child("go").interrupts
            kept[:] = [questions[-1].approve()]
            if len(questions) > 1:
                tool_context.cascade_interrupts(questions[:1])
        if before == "its own question":
            tool_context.interrupt("sure?")
        child(kept)

    kept = []
    if (result := working(live, body)).interrupts:
        result = live(answer(result))
    assert (result.stop_reason, live.paid) == ("end_turn", [1])
