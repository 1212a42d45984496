"""`step` and the invocation state tell a tool's sub-agents apart when its list of work changes."""

import asyncio
import itertools

import pytest

from strands import tool
from strands.interrupt import step
from strands.testing import tool_call
from tests.pause.kit import agent, approve, approve_to_the_end, pay, strict, team_of, working


@pytest.mark.parametrize("kind", ["agent", "graph", "swarm"])
def test_a_key_matches_whatever_the_prompt_and_the_order(nested, kind):
    rows = [1]
    clock = itertools.count()

    def work(tool_context):
        for amount in reversed(rows):
            child = agent("payer", pay(amount), tools=[nested.pay])
            with step(amount):
                (child if kind == "agent" else team_of(kind, child))(f"It is {next(clock)}.")

    paused = working(nested, work, [strict("pay")])
    rows.append(2)
    second = nested(approve(paused))
    assert ([question.tool_use["input"] for question in second.interrupts], nested.paid) == ([{"amount": 2}], [])
    approve_to_the_end(nested, second)
    assert nested.paid == [2, 1]


def test_an_answer_stays_with_its_order_when_the_queue_shrinks(nested):
    queue = [1, 2, 3]

    @tool(context=True)
    def refund(amount: int, tool_context):
        order = tool_context.invocation_state["order"]
        nested.paid.append((order, amount))
        queue.remove(order)

    def work(tool_context):
        for order in list(queue):
            child = agent("payer", tool_call("refund", amount=order * 100), tools=[refund])
            child("Refund this order.", invocation_state={"order": order})

    approve_to_the_end(nested, working(nested, work, [strict("refund")], cascade=True))
    assert nested.paid == [(1, 100), (2, 200), (3, 300)]


def test_a_request_id_that_changes_on_each_attempt_is_harmless(nested):
    ids = itertools.count()

    def work(tool_context):
        for amount in (1, 2):
            agent("payer", pay(amount), tools=[nested.pay])("go", invocation_state={"request": next(ids)})

    approve_to_the_end(nested, working(nested, work, [strict("pay")], cascade=True))
    assert nested.paid == [1, 2]


def test_a_sibling_that_had_not_begun_before_the_pause_is_no_error(nested):
    attempts = itertools.count()

    async def work(tool_context):
        is_first = next(attempts) == 0

        async def job(amount, delay):
            await asyncio.sleep(delay)
            await agent("payer", pay(amount), tools=[nested.pay]).invoke_async(f"Pay {amount}.")

        await asyncio.gather(job(1, 0 if is_first else 0.02), job(2, 30 if is_first else 0))

    approve_to_the_end(nested, working(nested, work, [strict("pay")], cascade=True))
    assert sorted(nested.paid) == [1, 2]


def test_a_key_has_to_be_text_or_an_integer():
    with pytest.raises(TypeError, match="names the work"), step(object()):
        pass
