"""A hook retries a tool call: what runs again, and what is asked again."""

import asyncio
import contextlib

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent
from strands.middleware import ExecuteToolStage
from strands.testing import tool_call
from tests.pause.kit import agent, answer, approve, gated, pay, working


def test_a_retry_with_a_corrected_input_needs_an_approval_of_its_own(nested):
    def correct(event: AfterToolCallEvent):
        event.retry = event.tool_use["input"]["amount"] == 1
        event.tool_use["input"]["amount"] = 2

    second = nested(answer(nested.clerk(pay(1), hooks=[RequireApproval("pay"), correct]), True))
    assert (nested.paid, second.interrupts[0].tool_use["input"]) == ([1], {"amount": 2})
    nested(answer(second, True))
    assert nested.paid == [1, 2]


@pytest.mark.parametrize("obstacle", ["question", "rejection", "cancel"])
def test_a_retry_does_not_get_past(live, obstacle):
    def retry(event: AfterToolCallEvent):
        event.retry = len(live.paid) < 2
        event.agent.cancel() if obstacle == "cancel" else event.interrupt("again?")

    top = gated(live, retry)
    result = top("go")
    if obstacle == "rejection":
        top([result.interrupts[0].reject()])
    assert live.paid == [1]


def test_a_retry_repeats_only_the_steps_that_failed(live):
    def retry(event: AfterToolCallEvent):
        event.retry = len(tries) < 2

    def body(tool_context):
        tool_context.once("kept", lambda: live.pay(1))
        with contextlib.suppress(ZeroDivisionError):
            tool_context.once("failed", lambda: tries.append(1) or 1 / 0)
        tool_context.once("lost", lambda: live.pay(2) and object())

    tries = []
    result = working(live, body, [retry])
    assert (result.interrupts[0].reason["once"], live.paid, len(tries)) == ("lost", [1, 2], 2)


@pytest.mark.parametrize("idempotent", [False, True])
@pytest.mark.parametrize("strict", [False, True])
def test_middleware_can_cancel_a_try_and_make_another_unless_a_strict_approval_is_spent(idempotent, strict):
    tries = []
    hanging = asyncio.Event()

    @tool(idempotent=idempotent)
    async def fetch() -> str:
        """Hang the first time."""
        tries.append(1)
        if len(tries) == 1:
            hanging.set()
            await asyncio.Event().wait()
        return "fetched"

    async def give_up_and_retry(context, call_next):
        async def events():
            return [event async for event in call_next(context)]

        first = asyncio.create_task(events())
        await hanging.wait()
        first.cancel()
        await asyncio.wait([first])
        for event in await events():
            yield event

    top = agent("top", tool_call("fetch"), tools=[fetch], hooks=[RequireApproval("fetch", strict=strict)])
    top.add_middleware(ExecuteToolStage, give_up_and_retry)
    assert top(approve(top("go"))).stop_reason == "end_turn"
    assert len(tries) == (1 if strict and not idempotent else 2)
