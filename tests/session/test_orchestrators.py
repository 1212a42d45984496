"""The managers' side of a Graph or Swarm: its events and its two state methods."""

import asyncio

import pytest

from strands.hooks import (
    AfterMultiAgentInvocationEvent,
    AfterNodeCallEvent,
    BeforeMultiAgentInvocationEvent,
    HookRegistry,
    MultiAgentInitializedEvent,
)
from strands.types.exceptions import SessionException
from tests.session.clerk import files


class FanOut:
    """A user's own orchestrator, which runs its nodes side by side."""

    id = "fan"

    def __init__(self, session):
        self.done = []
        self.hooks = HookRegistry()
        self.hooks.add_hook(session)
        self.hooks.invoke_callbacks(MultiAgentInitializedEvent(self))

    def serialize_state(self):
        return {"done": self.done, "attachment": b"\xff"}

    def deserialize_state(self, state):
        assert state["attachment"] == b"\xff"
        self.done = state["done"]

    async def run(self, *nodes, finish=True):
        try:
            await self.hooks.invoke_callbacks_async(BeforeMultiAgentInvocationEvent(self))
            await asyncio.gather(*map(self._node, nodes))
        finally:
            if finish:
                await self.hooks.invoke_callbacks_async(AfterMultiAgentInvocationEvent(self))
        return self.done

    async def _node(self, name):
        self.done.append(name)
        await self.hooks.invoke_callbacks_async(AfterNodeCallEvent(self, name))


async def test_parallel_nodes_leave_the_newest_state_even_if_the_run_never_ends(open_session):
    nodes = list("abcdefghijkl")
    await FanOut(open_session()).run(*nodes, finish=False)
    assert await FanOut(open_session()).run("m") == [*nodes, "m"]


def test_one_manager_serves_one_event_loop_after_another(open_session):
    fan = FanOut(open_session())
    asyncio.run(fan.run("a", "b"))
    asyncio.run(fan.run("c", "d"))
    assert asyncio.run(FanOut(open_session()).run()) == list("abcd")


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data.replace(b'"done"', b'"else"')])
async def test_damaged_state_is_named_and_left_as_it_is(open_session, tmp_path, damage):
    session = open_session()
    await FanOut(session).run("a")
    (path,) = [path for path in tmp_path.rglob("*.json") if "fan" in str(path.relative_to(tmp_path))]
    path.write_bytes(damage(path.read_bytes()))
    before = files(tmp_path)
    with pytest.raises(SessionException, match=path.name):
        await FanOut(open_session()).run("b")
    assert files(tmp_path) == before
