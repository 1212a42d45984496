"""In any tree, answered in any order, each approved tool runs exactly once and no other does."""

import asyncio
import os
import random

import pytest

from tests.pause.kit import assert_valid, session_in
from tests.pause.trees import Builder, Operator, random_tree


async def streamed(agent, prompt):
    return [event async for event in agent.stream_async(prompt)][-1]["result"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREES", "30"))))
def test_a_random_tree(seed, tmp_path, caplog):
    tree, dice, effects = random_tree(seed), random.Random(seed), []
    operator, store = Operator(tree, dice), [None, "file", "snapshot"][seed % 3]

    def build():
        return Builder(effects.append).top(tree, session_manager=store and session_in(store, tmp_path))

    agent, prompt = build(), "go"
    while True:
        result = agent(prompt) if dice.random() < 0.5 else asyncio.run(streamed(agent, prompt))
        operator.check(effects)
        if not result.interrupts:
            break
        agent = build() if store and dice.random() < 0.7 else agent
        assert agent.pending_interrupts == result.interrupts
        prompt = operator.answers(result.interrupts, effects)
    operator.check(effects, final=True)
    unexpected = [message for message in caplog.messages if "will run again from its first line" not in message]
    assert (result.stop_reason, operator.unknown, unexpected) == ("end_turn", set(), [])
    assert_valid(agent.messages)
