"""A hook retries a tool call: what runs again, and what is asked again."""

import contextlib

import pytest

from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent
from tests.pause.kit import answer, gated, pay, working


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
