"""An agent on another server, called over the A2A protocol."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any

from .._base.bridge import run_sync
from .._base.extras import needs_extra
from .._base.flow import Events
from .._base.overrides import ChecksOverrides
from ..interrupt._answers import holds_answers, read_answers
from ..interrupt._attempt import current_attempt
from .base import AgentBase

with needs_extra("a2a"):
    import httpx
    from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory

    from ._a2a.call import RemoteCall
    from ._a2a.remote_task import RemoteTask
    from ._a2a.tool import RemoteAgentTool

if TYPE_CHECKING:
    from a2a.types import AgentCard

    from ..interrupt import Interrupt
    from ..types._agent_result import AgentResult
    from ..types.agent import AgentInput
    from ..types.tools import AgentTool

__all__ = ["A2AAgent"]


class A2AAgent(ChecksOverrides, AgentBase):
    """Each prompt starts a remote task in a new context. Answers go to the task that asked.

    Args:
        endpoint: The base URL, under which the agent card is found.
        name: Like `description`, it is taken from the card if left out. It also identifies the agent in a stored pause.
        description: Tells a model what the agent is for, when it is a tool. By default it is taken from the card.
        timeout: Seconds to wait for the server.
        client_config: Its `httpx_client`, if any, makes every request, and so can carry credentials.
        a2a_client_factory: Deprecated in favour of `client_config`.

    Raises:
        ValueError: Both `client_config` and `a2a_client_factory` are given.
    """

    def __init__(
        self,
        endpoint: str,
        *,
        name: str | None = None,
        description: str | None = None,
        timeout: int = 300,
        client_config: ClientConfig | None = None,
        a2a_client_factory: ClientFactory | None = None,
    ) -> None:
        if a2a_client_factory is not None:
            if client_config is not None:
                raise ValueError("Cannot provide both client_config and a2a_client_factory: keep the first.")
            warnings.warn("a2a_client_factory is deprecated: pass client_config.", DeprecationWarning, stacklevel=2)
        self.endpoint = endpoint
        self.name = name
        self.description = description
        self.timeout = timeout
        self._given_name = name  # A name from the card is not known yet when a restarted caller looks for its pause.
        self._client_config = client_config
        self._a2a_client_factory = a2a_client_factory
        self._agent_card: AgentCard | None = None
        self._paused: dict[RemoteTask, None] = {}

    def __call__(self, prompt: AgentInput = None, **kwargs: Any) -> AgentResult:
        """Send a prompt, or the answers to a pause. `result.state["a2a_task_state"]` tells how the task stands.

        Args:
            prompt: Text or content blocks for a new task, or the answers to a pause.
            **kwargs: Accepted, as an Agent's are, and not sent.

        Raises:
            ValueError: The prompt is None.
        """
        return run_sync(lambda: self.invoke_async(prompt, **kwargs))

    async def invoke_async(self, prompt: AgentInput = None, **kwargs: Any) -> AgentResult:
        """The async form of calling the agent.

        Args:
            prompt: Text or content blocks for a new task, or the answers to a pause.
            **kwargs: Accepted, as an Agent's are, and not sent.
        """
        return await self._run(self._call_for(prompt, streaming=False), prompt)

    async def stream_async(self, prompt: AgentInput = None, **kwargs: Any) -> AsyncIterator[Any]:
        """Yield `{"type": "a2a_stream", "event": ...}` for each response of the server, and last `{"result": ...}`.

        Args:
            prompt: Text or content blocks for a new task, or the answers to a pause.
            **kwargs: Accepted, as an Agent's are, and not sent.
        """
        call = self._call_for(prompt, streaming=True)
        responses = Events(lambda: self._run(call, prompt), call.set_idle)
        async with aclosing(responses.read(lambda result: {"result": result})) as stream:
            async for response in stream:
                yield response

    async def get_agent_card(self) -> AgentCard:
        """Fetch the card, once."""
        if self._agent_card is None:
            async with self._http() as http:
                self._agent_card = card = await A2ACardResolver(http, self.endpoint).get_agent_card()
            self.name = card.name if self.name is None else self.name
            self.description = card.description if self.description is None else self.description
        return self._agent_card

    def as_tool(self, *, name: str | None = None, description: str | None = None) -> AgentTool:
        """Offer the remote agent to a local one as a tool. Its questions reach that one's caller.

        Args:
            name: What the calling model knows the tool as. By default the agent's `name`.
            description: Tells the calling model when to use it. By default the agent's `description`.

        Raises:
            ValueError: Neither the tool nor the agent has a name yet.
        """
        if not (name := name or self.name):
            raise ValueError(f"The agent at {self.endpoint} needs a name to be a tool. Pass name= to A2AAgent.")
        return RemoteAgentTool(self, name, description or self.description)

    @property
    def pending_interrupts(self) -> list[Interrupt]:
        """The open questions of direct calls. Those of a call within a tool or node are kept by its caller."""
        return [question for remote_task in self._paused.copy() for question in remote_task.open_questions()]

    def abandon_interrupts(self, message: str | None = None) -> None:
        """Give up the pauses of direct calls, and cancel their tasks.

        Args:
            message: Accepted, as an Agent's is. A2A has no place for it, so it is not sent.
        """
        run_sync(lambda: self.abandon_interrupts_async(message))

    async def abandon_interrupts_async(self, message: str | None = None) -> None:
        """The async form of `abandon_interrupts`.

        Args:
            message: Accepted, as an Agent's is. A2A has no place for it, so it is not sent.
        """
        paused = self._paused
        self._paused = {}
        for remote_task in paused:
            await remote_task.abandon_interrupts_async(message)

    def _call_for(self, prompt: Any, *, streaming: bool) -> RemoteCall:
        if prompt is None:
            raise ValueError("A prompt is required: a remote agent has no history here to go on from.")
        remote_task = self._asker_of(prompt) if holds_answers(prompt) else None
        name = self._given_name or self.endpoint
        return RemoteCall(
            remote_task or RemoteTask(self._connect), name, self.endpoint, self.timeout, streaming=streaming
        )

    def _asker_of(self, answers: Any) -> RemoteTask | None:
        """Find a direct call, or one whose tool answers it on the spot. Any other is restored by the journal."""
        current = current_attempt.get()
        ids = read_answers(answers).keys()
        runs = [] if current is None else [child.last_run for child in current.record.journal]
        nearby = [run.host for run in runs if isinstance(run, RemoteCall) and run.parent is current]
        return next((each for each in (*self._paused.copy(), *nearby) if ids & each._interrupt_state.interrupts), None)

    async def _run(self, call: RemoteCall, prompt: Any) -> AgentResult:
        result = await call.call(prompt)
        if call.child is None and call.state.is_live:
            self._paused[call.host] = None
        else:
            self._paused.pop(call.host, None)
        return result

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Client]:
        card = await self.get_agent_card()
        if self._a2a_client_factory is not None:
            yield self._a2a_client_factory.create(card)
            return
        async with self._http() as http:
            config = dataclasses.replace(self._client_config or ClientConfig(), httpx_client=http)
            yield ClientFactory(config).create(card)

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[httpx.AsyncClient]:
        if self._client_config is not None and self._client_config.httpx_client is not None:
            yield self._client_config.httpx_client
            return
        async with httpx.AsyncClient(timeout=self.timeout) as http:  # Not kept: each sync call has a loop of its own.
            yield http
