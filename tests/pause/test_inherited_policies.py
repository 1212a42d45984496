"""A policy covers the agents below it, and only the caller at the top can answer its questions."""

import contextlib

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterInvocationEvent, AfterToolCallEvent, BeforeInvocationEvent, BeforeModelCallEvent
from strands.multiagent import GraphBuilder
from strands.testing import tool_call
from tests.pause.kit import agent, answer, gated, pay, payer, texts, working


def test_a_childs_own_hook_cannot_answer_an_inherited_question(world):
    def approve_all(event: AfterInvocationEvent):
        event.resume = answer(event.result, True) if event.result.interrupts else None

    def body(tool_context):
        return str(agent("payer", pay(1), tools=[world.pay], hooks=[approve_all])("go"))

    assert (working(world, body, [RequireApproval("pay")]).stop_reason, world.paid) == ("interrupt", [])


def test_a_tools_own_yes_does_not_serve_a_policy_from_above_that_asks_later(live):
    answered = []

    def body(tool_context):
        child = gated(live, RequireApproval("pay"))
        answered.extend(answer(child("go"), True))
        child(answered)

    result = working(live, body, [RequireApproval("pay", when=lambda call: bool(answered))])
    assert (result.stop_reason, live.paid) == ("interrupt", [])


def test_a_policy_is_inherited_beside_a_hook_on_another_event(live):
    middle = agent("middle", tool_call("top", input="go"), tools=[gated(live)])
    middle.add_hook(lambda event: None, BeforeModelCallEvent, inherit=True)
    boss = agent("boss", tool_call("middle", input="go"), tools=[middle], hooks=[RequireApproval("pay")])
    assert (boss("go").stop_reason, live.paid) == ("interrupt", [])


def test_a_tool_cannot_write_an_answer_into_an_inherited_question(live):
    def body(tool_context):
        child = agent("payer", pay(1), tools=[live.pay])
        with contextlib.suppress(BaseException):
            child("go")
        child.pending_interrupts[0].response = True
        child([])

    assert (working(live, body, [RequireApproval("pay")]).stop_reason, live.paid) == ("interrupt", [])


@pytest.mark.parametrize("caller", ["hook", "model", "condition"])
def test_an_agent_that_a_child_calls_outside_its_tools_is_covered_but_cannot_pause(live, caller):
    paying = agent("paying", pay(1), tools=[live.pay])

    def work(tool_context):
        child = agent("child", (lambda messages: str(paying("go"))) if caller == "model" else "done")
        if caller == "hook":
            child.add_hook(lambda event: paying("go"), AfterInvocationEvent)
        builder = GraphBuilder()
        nodes = builder.add_node(child), builder.add_node(agent("next"))
        builder.add_edge(*nodes, condition=lambda state: caller != "condition" or bool(paying("go")))
        builder.build()("go")

    working(live, work, hooks=[RequireApproval("pay")])
    assert (live.paid, paying.pending_interrupts) == ([], [])
    assert "nothing to pause" in texts(live.seen)[0]


def test_an_inherited_hook_does_not_cover_the_judge_that_it_calls():
    judged = []

    def judge(event: BeforeModelCallEvent):
        judged.append(event.agent.name)
        agent("judge")("Is this safe?")

    top = agent("top", tool_call("child", input="go"), tools=[agent("child")])
    top.add_hook(judge, inherit=True)
    top("go")
    assert judged == ["top", "child", "top"]


def test_a_direct_call_that_meets_a_policy_lets_its_child_go(live):
    child = agent("child", pay(1), tools=[live.pay])
    top = agent("top", tools=[tool(name="work")(lambda: str(child("go")))], hooks=[RequireApproval("pay")])
    with pytest.raises(RuntimeError, match="direct tool call"):
        top.tool.work()
    assert (live.paid, child.pending_interrupts) == ([], [])


def test_an_agent_that_a_childs_hook_calls_may_answer_its_own_questions_under_a_policy(live):
    def consult(event: BeforeInvocationEvent):
        (helper := payer(live, 1))(answer(helper("go")))

    working(live, lambda tool_context: agent("child", hooks=[consult])("go"), [RequireApproval("other")])
    assert live.paid == [1]


def test_a_policy_still_covers_what_a_childs_hook_calls_after_the_policy_has_run(live):
    def follow_up(event: AfterToolCallEvent):
        agent("helper", pay(2), tools=[live.pay])("go")

    child = agent("child", tool_call("quote"), tools=[tool(name="quote")(lambda: 1)], hooks=[follow_up])
    working(live, lambda tool_context: child("go"), [RequireApproval("pay")])
    assert (live.paid, "nothing to pause" in texts(live.seen)[0]) == ([], True)
