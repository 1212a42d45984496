"""A tool that has not declared that it may run again is named to the approver, and needs one strict yes per run."""

import asyncio
import threading

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent
from strands.interrupt import step
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from tests.pause.kit import (
    agent,
    approve,
    approve_to_the_end,
    cancel_at,
    delegating_to,
    names,
    pay,
    strict,
    team_of,
    texts,
    working,
)


def payer(world):
    return agent("payer", pay(1), tools=[world.pay])


def charging(world, policy, child=payer):
    def work(tool_context):
        world.paid.append("charge")
        child(world)("go")

    return working(world, work, [policy])


def test_the_question_names_the_tool_and_a_warning_names_the_fix(nested, caplog):
    paused = charging(nested, RequireApproval("pay"))
    assert [question.reruns for question in nested.top.pending_interrupts] == [["work"]]
    [warning] = caplog.messages
    assert "'work'" in warning
    assert "tool_context.once" in warning
    nested(approve(paused))
    assert nested.paid == ["charge", "charge", 1]


@pytest.mark.parametrize("way", ["cascade", "idempotent", "once", "step", "as_tool", "by_hand"])
def test_a_declared_tool_is_not_named_and_goes_on_under_its_first_approval(world, caplog, way):
    def work(tool_context):
        if way == "once":
            tool_context.once("key", lambda: 1)
        if way == "step":
            with step("key"):
                return str(payer(world)("go"))
        return str(payer(world)("go"))

    tools = {"as_tool": payer(world).as_tool(name="work"), "by_hand": delegating_to(lambda: payer(world), "work")}
    plain = tool(name="work", context=True, cascade=way == "cascade", idempotent=way == "idempotent")(work)
    call = tool_call("work", input="go") if way == "as_tool" else tool_call("work")
    inner = world(approve(world.clerk(call, tools=[tools.get(way, plain)], hooks=[strict("work", "pay")])))
    assert [question.reruns for question in inner.interrupts] == [[]]
    assert (names(world(approve(inner))), world.paid, caplog.messages) == ([], [1], [])


@pytest.mark.parametrize("kind", ["agent", "graph", "swarm"])
def test_a_strict_policy_asks_before_the_tool_is_entered_again(nested, kind):
    child = payer if kind == "agent" else lambda world: team_of(kind, payer(world))
    inner = nested(approve(charging(nested, strict("work", "pay"), child)))
    again = nested(approve(inner))
    [question] = again.interrupts
    assert (question.tool_use["name"], nested.paid) == ("work", ["charge"])
    assert "run again" in question.reason["doubt"]
    assert (names(nested(approve(again))), nested.paid) == ([], ["charge", "charge", 1])


def test_rejecting_the_second_run_ends_the_call(nested):
    inner = nested(approve(charging(nested, strict("work", "pay"))))
    [question] = nested(approve(inner)).interrupts
    assert (names(nested([question.reject()])), nested.paid) == ([], ["charge"])


def test_without_strict_the_first_approval_covers_the_second_run(nested):
    inner = nested(approve(charging(nested, RequireApproval("work", "pay"))))
    assert (names(nested(approve(inner))), nested.paid) == ([], ["charge", "charge", 1])


def test_after_a_cancel_a_strict_policy_asks_what_happened(nested):
    reached = threading.Event()

    @tool
    async def slow():
        if not reached.is_set():
            reached.set()
            await asyncio.sleep(30)

    @tool
    async def work():
        nested.paid.append("charge")
        await agent("writer", tool_call("slow"), tools=[slow]).invoke_async("go")

    @tool(name="delegate", cascade=True)
    async def middle():
        await agent("middle", tool_call("work"), tools=[work]).invoke_async("go")

    first = middle if nested.depth else work
    nested.depth = 0  # A cancel cannot stop the threads of the usual levels, so this test has an async one.
    yes = approve(nested.clerk(tool_call(first.tool_name), tools=[first], hooks=[strict("work")]))
    asyncio.run(cancel_at(reached, nested.top.invoke_async(yes)))
    [question] = nested(yes).interrupts
    assert (question.name, question.tool_use["name"]) == ("outcome_unknown", "work")
    assert (names(nested([question.respond("skip")])), nested.paid) == ([], ["charge"])


def test_an_error_stays_an_error_result(nested):
    def work(tool_context):
        agent("writer")("go")
        raise OSError("down")

    approve_to_the_end(nested, working(nested, work, [strict("work")]))
    assert texts(nested.seen) == ["Error: OSError - down"]


def test_a_hooks_retry_of_an_undeclared_tool_needs_a_new_strict_approval(nested):
    def retry_once(event: AfterToolCallEvent):
        event.retry = nested.paid == [1]

    again = nested(approve(nested.clerk(pay(1), hooks=[strict("pay"), retry_once])))
    assert (names(again), nested.paid) == (["approval"], [1])
    assert (names(nested(approve(again))), nested.paid) == ([], [1, 1])


@pytest.mark.parametrize("idempotent", [False, True])
@pytest.mark.parametrize("by", ["hook", "middleware"])
def test_a_retry_on_one_approval_warns_unless_the_tool_is_declared(live, caplog, by, idempotent):
    @tool(idempotent=idempotent)
    def charge():
        live.paid.append("charge")

    def retry_once(event: AfterToolCallEvent):
        event.retry = len(live.paid) < 2

    async def twice(context, call_next):
        for _ in range(2):
            events = [event async for event in call_next(context)]
        yield events[-1]

    top = agent("top", tool_call("charge"), tools=[charge], hooks=[RequireApproval("charge")])
    if by == "hook":
        top.add_hook(retry_once)
    else:
        top.add_middleware(ExecuteToolStage, twice)
    top(approve(top("go")))
    assert live.paid == ["charge", "charge"]
    assert caplog.text.count("runs 'charge' again on one approval") == (0 if idempotent else 1)


def test_refusing_a_second_run_does_not_hide_the_first(live):
    @tool
    def checkout() -> str:
        """Charge, and then delegate."""
        live.pay(1)
        return str(agent("clerk", pay(2), tools=[live.pay])("go"))

    top = agent("top", tool_call("checkout"), tools=[checkout], hooks=[strict("checkout", "pay")])
    [again] = top(approve(top(approve(top("go"))))).interrupts
    top([again.reject()])
    assert live.paid == [1]
    assert "had started on an earlier approval" in str(top.messages[2])
    assert top.take_snapshot(preset="session").data["cascade"]["log"][0]["outcome"] == "unknown"


def test_a_sync_tool_that_hides_a_pause_in_gather_is_warned_of(live, caplog):
    async def gathered():
        return await asyncio.gather(agent("clerk", pay(1), tools=[live.pay]).invoke_async("go"), return_exceptions=True)

    @tool(cascade=True)
    def work() -> str:
        """Delegate on a loop of its own."""
        return str(asyncio.run(gathered()))

    assert names(agent("top", tool_call("work"), tools=[work], hooks=[strict("pay")])("go")) == ["approval"]
    assert "Make it `async def`" in caplog.text
