"""What `once` keeps between the attempts of a tool."""

import contextlib

import pytest

from strands import tool
from strands.testing import tool_call
from tests.pause.kit import agent, answer, pay, texts, working


def test_a_try_of_once_that_failed_is_not_repeated_on_resume(nested):
    def charge():
        nested.pay(1)
        raise TimeoutError("the bank is slow")

    def body(tool_context):
        try:
            return tool_context.once("charge", charge)
        except TimeoutError as error:
            return tool_context.interrupt("what now?", str(error))

    nested(answer(working(nested, body), "leave it"))
    assert (nested.paid, texts(nested.seen)) == ([1], ["leave it"])


@pytest.mark.parametrize("within_a_namesake", [False, True])
def test_a_step_that_gets_its_value_forgets_only_its_own_children(live, within_a_namesake):
    @tool(context=True)
    def inner(tool_context):
        with contextlib.suppress(ZeroDivisionError):
            tool_context.once("job", lambda: 1 / 0)
        agent("payer", pay(1), tools=[live.pay])("go")
        order = tool_context.once("job", lambda: {"amount": 2})
        order["amount"] *= 100
        tool_context.interrupt("sure?")
        live.pay(**order)

    def body(tool_context):
        return tool_context.once("job", lambda: str(agent("middle", tool_call("inner"), tools=[inner])("go")))

    paused = working(live, body, cascade=True) if within_a_namesake else live.clerk(tool_call("inner"), tools=[inner])
    assert (live(answer(paused)).stop_reason, live.paid) == ("end_turn", [1, 200])
