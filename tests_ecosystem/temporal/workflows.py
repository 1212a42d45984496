"""One workflow that runs the agent of a named scenario, and takes its answers as signals."""

import asyncio
import contextlib
import json
from datetime import timedelta
from typing import Any

from pydantic import BaseModel
from temporalio import activity, workflow
from temporalio.strands_agents import TemporalAgent, TemporalMCPClient, TemporalSandbox
from temporalio.strands_agents.workflow import activity_as_tool

import strands
from strands import ToolContext, tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.interrupt import Interrupt, InterruptException
from strands.multiagent import GraphBuilder, Swarm

TIMEOUT = {"start_to_close_timeout": timedelta(minutes=1)}


@activity.defn
async def pay(order: str) -> str:
    """Pay an order back.

    Args:
        order: Its number.
    """
    with open("paid", "a") as book:
        print(json.dumps(order), file=book)
    return f"paid {order}"


@activity.defn
async def pay_once_unlocked(order: str) -> str:
    with contextlib.suppress(FileNotFoundError), open("unlocked"):
        return await pay(order)
    raise InterruptException(Interrupt(f"unlock:{order}", "locked", order))


@tool(name="pay", context=True)
async def pay_with_key(order: str, tool_context: ToolContext) -> str:
    """Pay, having shown the key in a question."""
    tool_context.interrupt("key", tool_context.idempotency_key)
    return await workflow.execute_activity(pay, tool_context.idempotency_key, **TIMEOUT)


@tool(name="pay")
def pay_on_a_thread(order: str) -> str:
    """Not for a workflow."""
    return "paid on a thread"


def agent(model, *tools, **options):
    """The models are in worker.py, and each is named for the tool that it calls."""
    return TemporalAgent(model=model, tools=list(tools), callback_handler=None, **TIMEOUT, **options)


def ask_first(event: BeforeToolCallEvent) -> None:
    if event.interrupt("pay?", event.tool_use["input"]) is not True:
        event.cancel_tool = "refused"


def clerk(*hooks):
    return agent("pay", activity_as_tool(pay, **TIMEOUT), name="clerk", hooks=list(hooks))


def above(child_tool, name, **options):
    return agent("child", child_tool, name=name, **options)


def by_hand(build):
    @tool(context=True)
    async def child(input: str, tool_context: ToolContext) -> str:
        """Delegate to an agent that is built anew on each call."""
        result = await build().invoke_async(tool_context.get_cascaded_interrupt_responses() or input)
        if result.stop_reason == "interrupt":
            tool_context.cascade_interrupts(result.interrupts)
        return str(result)

    return child


def automatic(build):
    @tool(cascade=True)
    async def child(input: str) -> str:
        """Delegate, with no code for the pause."""
        return str(await build().invoke_async(input))

    return child


def as_tool(build):
    return build().as_tool(name="child")


def two_levels(hop, clerk_hooks=(ask_first,), **options):
    return above(hop(lambda: above(hop(lambda: clerk(*clerk_hooks)), "middle")), "top", **options)


@tool(name="child", context=True, cascade=True)
async def twins(input: str, tool_context: ToolContext) -> str:
    """Do something once, then run two identical agents side by side."""

    async def deposit():
        return await workflow.execute_activity(pay, "deposit", **TIMEOUT)

    await tool_context.once("deposit", deposit)
    return "".join(map(str, await asyncio.gather(*(agent("pay", pay_with_key).invoke_async(input) for _ in "12"))))


def graph():
    builder = GraphBuilder()
    builder.add_edge(builder.add_node(agent("hello"), "greeter"), builder.add_node(clerk(ask_first), "clerk"))
    return builder.build()


class Order(BaseModel):
    order: str


SCENARIOS = {
    "by_hand": lambda: two_levels(by_hand),
    "automatic": lambda: two_levels(automatic),
    "as_tool": lambda: two_levels(as_tool),
    "policy": lambda: two_levels(as_tool, (), hooks=[RequireApproval("pay", expires_in=3600)]),
    "expiring": lambda: two_levels(as_tool, (), hooks=[RequireApproval("pay", expires_in=0.2)]),
    "graph": lambda: above(graph().as_tool(name="child"), "top"),
    "swarm": lambda: above(Swarm([clerk(ask_first)]).as_tool(name="child"), "top"),
    "twins": lambda: above(twins, "top"),
    "activity_asks": lambda: above(
        agent("pay_once_unlocked", activity_as_tool(pay_once_unlocked, **TIMEOUT)).as_tool(name="child"), "top"
    ),
    "sync_tool": lambda: agent("pay", pay_on_a_thread),
    "mcp": lambda: agent("pay", TemporalMCPClient("till", **TIMEOUT), hooks=[RequireApproval("pay")]),
    "sandbox": lambda: agent("sandbox_shell", sandbox=TemporalSandbox("here", **TIMEOUT)),
    "structured": lambda: agent("Order", structured_output_model=Order),
    "late_import": lambda: agent(
        "pay", activity_as_tool(pay, **TIMEOUT), interventions=[strands.vended_interventions.HumanInTheLoop()]
    ),
}


@workflow.defn
class Scenario:
    @workflow.init
    def __init__(self, name: str) -> None:
        self.agent = SCENARIOS[name]()
        self.answers: dict[str, Any] | None = None

    @workflow.run
    async def run(self, name: str) -> str:
        result = await self.agent.invoke_async("Go.")
        while result.stop_reason == "interrupt":
            with contextlib.suppress(asyncio.TimeoutError):
                await workflow.wait_condition(lambda: self.answers is not None, timeout=time_left(result.interrupts))
            answers, self.answers = self.answers, None
            answered = [] if answers is None else result.interrupts
            result = await self.agent.invoke_async([q.respond(answers.get(q.id, True)) for q in answered])
        return str(result).strip()

    @workflow.query
    def questions(self) -> list[dict[str, Any]]:
        return [
            {"id": q.id, "path": q.path, "reason": q.reason, "expires_at": q.expires_at}
            for q in self.agent.pending_interrupts
        ]

    @workflow.signal
    def answer(self, answers: dict[str, Any]) -> None:
        """Any open question that it leaves out gets a yes."""
        self.answers = answers


def time_left(questions):
    deadlines = [question.expires_at for question in questions if question.expires_at is not None]
    return max(min(deadlines) - workflow.time(), 0.001) if deadlines else None
