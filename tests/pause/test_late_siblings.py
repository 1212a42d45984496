"""Sub-agents that run side by side reach their tool's journal in any order."""

import asyncio
import threading

import pytest

from strands import Agent, tool
from strands.testing import ScriptedModel, tool_call
from tests.pause.kit import World, agent, answer, payer, session_in, working


@pytest.mark.parametrize("store", [None, "snapshot"])
def test_a_namesake_that_had_not_begun_before_the_pause_may_come_first_after_it(store, tmp_path):
    world, passes = World(store, tmp_path), []

    async def work(tool_context) -> str:
        passes.append(None)
        jobs = [1] if len(passes) == 1 else [2, 1]
        await asyncio.gather(*(payer(world, job).invoke_async(f"job {job}") for job in jobs))
        return "done"

    result = working(world, work, cascade=True)
    while result.interrupts:
        result = world(answer(result))
    assert (result.stop_reason, world.paid) == ("end_turn", [1, 2])


def test_a_child_that_is_starting_while_its_tool_pauses_runs_only_after_the_pause(tmp_path):
    world, starting, paused, threads = World(None, None), threading.Event(), threading.Event(), []

    class SlowToStart(Agent):
        def __getattribute__(self, name):
            # Read when the child looks for its place in the journal.
            if name == "system_prompt" and threading.current_thread() in threads:
                starting.set()
                paused.wait(30)
            return super().__getattribute__(name)

    def free():
        model = ScriptedModel([tool_call("pay", amount=2), "done"])
        return SlowToStart(model=model, name="free", tools=[world.pay], callback_handler=None)

    def call_free():
        child = free()
        if not paused.is_set():
            threads.append(threading.current_thread())
        return child("go")

    async def work(tool_context) -> str:
        late = asyncio.ensure_future(asyncio.to_thread(call_free))
        await asyncio.to_thread(starting.wait, 30)
        await asyncio.gather(payer(world, 1).invoke_async("go"), late)
        return "done"

    def top():
        tools = [tool(name="work", context=True, cascade=True)(work)]
        return agent("top", tool_call("work"), tools=tools, session_manager=session_in("snapshot", tmp_path))

    async def pause():
        result = await top().invoke_async("go")
        paused.set()
        return result

    result = asyncio.run(pause())  # It ends when the late thread has.
    assert world.paid == []
    top()(answer(result))
    assert sorted(world.paid) == [1, 2]
