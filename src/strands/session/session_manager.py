"""What an agent asks of its session."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic

from typing_extensions import TypeVar

from ..hooks.events import (
    AfterInvocationEvent,
    AfterMultiAgentInvocationEvent,
    AfterNodeCallEvent,
    AgentInitializedEvent,
    MessageAddedEvent,
    MultiAgentInitializedEvent,
)
from ..hooks.registry import HookProvider, HookRegistry
from ._bidi_events import when_bidi_stops

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..multiagent.base import MultiAgentBase
    from ..types.agent import LocalAgent
    from ..types.content import Message

AgentT = TypeVar("AgentT", bound="LocalAgent", default="Agent", contravariant=True)
T = TypeVar("T")


class SessionManager(HookProvider, ABC, Generic[AgentT]):
    """Restores an agent when it is built, and stores it as it changes.

    A subclass's methods are called on the agent's own thread, so they may use a connection that is tied to it.
    """

    session_id: str

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        """Connect the methods below to the events of an agent, Graph or Swarm."""

        def sync(event: Any) -> None:
            self.sync_agent(event.agent)

        callbacks: dict[Any, Callable[[Any], None]] = {
            AgentInitializedEvent: lambda event: self.initialize(event.agent),
            MessageAddedEvent: lambda event: self._store_message(event.message, event.agent),
            AfterInvocationEvent: sync,
            MultiAgentInitializedEvent: lambda event: self.initialize_multi_agent(event.source),
            AfterNodeCallEvent: lambda event: self.sync_multi_agent(event.source),
            AfterMultiAgentInvocationEvent: lambda event: self.sync_multi_agent(event.source),
        }
        for event_type, callback in callbacks.items():
            registry.add_callback(event_type, callback)
        when_bidi_stops(registry, sync)

    async def run_blocking(self, method: Callable[..., T], /, *args: Any) -> T:
        """Call one of this manager's methods from async code. The built-in managers do so on a thread."""
        return method(*args)

    @abstractmethod
    def initialize(self, agent: AgentT, **kwargs: Any) -> None:
        """Load what the session holds of the agent into it, or enter the agent as new."""

    @abstractmethod
    def append_message(self, message: "Message", agent: AgentT, **kwargs: Any) -> None:
        """Store a message that has just joined the history."""

    @abstractmethod
    def redact_latest_message(self, redact_message: "Message", agent: AgentT, **kwargs: Any) -> None:
        """Replace the stored message that a guardrail has just redacted."""

    @abstractmethod
    def sync_agent(self, agent: AgentT, **kwargs: Any) -> None:
        """Store the agent's state, and its pause if it has one."""

    def initialize_multi_agent(self, source: "MultiAgentBase", **kwargs: Any) -> None:
        """Load what the session holds of a Graph or Swarm into it, or enter it as new."""
        raise NotImplementedError(_agents_only(self, "initialize_multi_agent"))

    def sync_multi_agent(self, source: "MultiAgentBase", **kwargs: Any) -> None:
        """Store the progress of a Graph or Swarm."""
        raise NotImplementedError(_agents_only(self, "sync_multi_agent"))

    def _store_message(self, message: "Message", agent: AgentT) -> None:
        self.append_message(message, agent)
        self.sync_agent(agent)


def _agents_only(manager: object, method: str) -> str:
    return f"{type(manager).__name__} cannot keep a Graph or Swarm. Give it {method}(), or use a built-in manager."
