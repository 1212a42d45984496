"""Keeping the conversations of A2A contexts apart."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from ...agent.agent import Agent
from ...types._snapshot import Snapshot

AgentFactory = Callable[[str], Agent]


@dataclass
class _Context:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    paused: bool = False
    agent: Agent | None = None
    snapshot: Snapshot | None = None


class Contexts:
    """Lends out the agent of a context, to one request at a time. A single agent is loaded with each in turn."""

    def __init__(self, source: Agent | AgentFactory, limit: int) -> None:
        self._source = source
        self._limit = limit
        self._known: dict[str, _Context] = {}  # The most recently used comes last.
        self._lend = self._own_agent
        if isinstance(source, Agent):
            self._lend, self._turn = self._shared_agent, asyncio.Lock()
            self._reset, self._blank = source._reset_point(), source.take_snapshot(preset="session")

    @asynccontextmanager
    async def agent_for(self, context_id: str) -> AsyncIterator[Agent]:
        context = self._known[context_id] = self._known.pop(context_id, _Context())
        context.users += 1
        try:
            async with context.lock, self._lend(context_id, context) as agent:
                try:
                    yield agent
                finally:
                    context.paused = agent._interrupt_state.is_live
        finally:
            self._evict()
            context.users -= 1

    @asynccontextmanager
    async def _own_agent(self, context_id: str, context: _Context) -> AsyncIterator[Agent]:
        assert not isinstance(self._source, Agent)
        if context.agent is None:
            context.agent = self._source(context_id)
        yield context.agent

    @asynccontextmanager
    async def _shared_agent(self, context_id: str, context: _Context) -> AsyncIterator[Agent]:
        agent = self._source
        assert isinstance(agent, Agent)
        async with self._turn:
            agent.load_snapshot(context.snapshot or self._blank)
            try:
                yield agent
            finally:
                context.snapshot = agent.take_snapshot(preset="session")
                self._reset()

    def _evict(self) -> None:
        """Drop the contexts that were used longest ago, those with an open question last."""
        if (excess := len(self._known) - self._limit) > 0:
            idle = [name for name, context in self._known.items() if not context.users]
            for name in sorted(idle, key=lambda name: self._known[name].paused)[:excess]:
                del self._known[name]
