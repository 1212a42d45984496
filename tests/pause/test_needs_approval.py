"""A tool can carry its own policy, and a raw thread that has lost a policy is noticed."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from strands import tool
from tests.pause.kit import agent, approve, names, pay, strict, team_of, working


def guard(world, setting=True):
    world.pay = tool(name="pay", needs_approval=setting)(lambda amount: world.paid.append(amount))


def pooling(world, hooks):
    def work(tool_context):
        with ThreadPoolExecutor(1) as pool:
            list(pool.map(lambda amount: agent("payer", pay(amount), tools=[world.pay])("go"), [1, 2]))

    return working(world, work, hooks)


def test_the_tool_asks_the_person_at_the_top_and_is_strict(nested):
    guard(nested, lambda call: call["input"]["amount"] > 100)
    paused = nested.clerk([pay(1), pay(200), pay(300, currency="JPY")])
    assert ([question.tool_use["input"] for question in paused.interrupts], nested.paid) == ([{"amount": 200}], [1])
    assert (names(nested(approve(paused))), nested.paid) == ([], [1, 200])


@pytest.mark.parametrize("kind", ["graph", "swarm"])
def test_the_tool_asks_in_a_team(world, kind):
    guard(world)
    paused = world.run(lambda **options: team_of(kind, agent("clerk", pay(1), tools=[world.pay]), **options))
    assert world.paid == []
    assert (names(world(approve(paused))), world.paid) == ([], [1])


def test_on_a_raw_thread_the_tool_does_not_run_and_a_warning_says_why_nobody_is_asked(nested, caplog):
    guard(nested)
    assert (names(pooling(nested, [strict("pay")])), nested.paid) == ([], [])
    [warning] = caplog.messages
    assert "asyncio.to_thread" in warning


def test_a_raw_thread_that_has_lost_a_policy_logs_one_warning_for_each_tool(nested, caplog):
    pooling(nested, [strict("pay")])
    [warning] = caplog.messages
    assert "needs_approval=True" in warning
