"""A question that the reader of a stream has seen can be answered, even if the reader stops there."""

import asyncio
import contextlib

import pytest

from strands import tool
from strands.testing import tool_call
from tests.pause.kit import agent, names, pay, strict, team_of


def first_questions(world, build):
    async def read():
        async with contextlib.aclosing(world.top.stream_async("go")) as events:
            async for event in events:
                if "tool_interrupt_event" in event:
                    return event["tool_interrupt_event"]["interrupts"]
                if event.get("type") == "multiagent_node_interrupt":
                    return event["interrupts"]

    world._build = build
    return asyncio.run(read())


@pytest.mark.parametrize(("kind", "depth"), [("agent", 0), ("agent", 2), ("graph", 0), ("swarm", 0)])
def test_the_question_can_be_answered(world, kind, depth):
    world.depth = depth

    def build(**options):
        if kind == "agent":
            return agent("clerk", pay(1), tools=[world.pay], hooks=[strict("pay")], **options)
        return team_of(kind, agent("clerk", pay(1), tools=[world.pay], hooks=[strict("pay")]), **options)

    [question] = first_questions(world, build)
    assert (names(world([question.approve()])), world.paid) == ([], [1])


def test_a_sibling_that_this_cuts_off_is_asked_about(world):
    @tool
    async def slow():
        world.paid.append("slow")
        await asyncio.sleep(30)

    async def after_slow_began(call):
        while not world.paid:
            await asyncio.sleep(0)
        return True

    def build(**options):
        policy = strict("pay", when=after_slow_began)
        return agent("clerk", [tool_call("slow"), pay(1)], tools=[slow, world.pay], hooks=[policy], **options)

    [question] = first_questions(world, build)
    [lost] = world([question.approve()]).interrupts
    assert (lost.name, lost.tool_use["name"]) == ("outcome_unknown", "slow")
    assert (names(world([lost.respond("skip")])), world.paid) == ([], ["slow", 1])
