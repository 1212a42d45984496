"""What an agent asks of its session."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Generic

from typing_extensions import TypeVar

from .._base.overrides import ChecksOverrides
from ..hooks.events import (
    AfterInvocationEvent,
    AfterMultiAgentInvocationEvent,
    AfterNodeCallEvent,
    AgentInitializedEvent,
    MessageAddedEvent,
    MultiAgentInitializedEvent,
)
from ..hooks.registry import HookProvider, HookRegistry
from ..storage._blobs import Blobs
from ._bidi_events import when_bidi_stops
from ._lease import RecordLocation
from ._store import SessionStore

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..multiagent.base import MultiAgentBase
    from ..types.agent import LocalAgent
    from ..types.content import Message

AgentT = TypeVar("AgentT", bound="LocalAgent", default="Agent", contravariant=True)
T = TypeVar("T")


class SessionManager(ChecksOverrides, HookProvider, ABC, Generic[AgentT]):
    """Restores an agent when it is built, and stores it as it changes.

    A subclass's methods are called on the agent's thread. During a resume, `sync_agent` is also called from the threads
    of sub-agents, one call at a time.
    """

    session_id: str
    _durable = False

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        """Connect the methods below to the events of an agent, Graph or Swarm.

        Args:
            registry: The callbacks of the agent, Graph or Swarm that is being built.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

        def sync(event: Any) -> None:
            with self._seam.resume_errors(event.agent):
                self.sync_agent(event.agent)

        callbacks: dict[Any, Callable[[Any], Any]] = {
            AgentInitializedEvent: lambda event: self.initialize(event.agent),
            MessageAddedEvent: lambda event: self._store_message(event.message, event.agent),
            AfterInvocationEvent: sync,
            MultiAgentInitializedEvent: lambda event: self.initialize_multi_agent(event.source),
            AfterNodeCallEvent: self._on_multi_agent_progress,
            AfterMultiAgentInvocationEvent: self._on_multi_agent_progress,
        }
        for event_type, callback in callbacks.items():
            registry.add_callback(event_type, callback)
        when_bidi_stops(registry, sync)

    async def _run_blocking(self, method: Callable[..., T], /, *args: Any) -> T:
        """Call one of this manager's methods from async code. The built-in managers do so on a thread."""
        return method(*args)

    @abstractmethod
    def initialize(self, agent: AgentT, **kwargs: Any) -> None:
        """Load what the session holds of the agent into it, or enter the agent as new.

        Args:
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @abstractmethod
    def append_message(self, message: "Message", agent: AgentT, **kwargs: Any) -> None:
        """Store a message that has just joined the history.

        Args:
            message: The message that has just been appended to `agent.messages`.
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @abstractmethod
    def redact_latest_message(self, redact_message: "Message", agent: AgentT, **kwargs: Any) -> None:
        """Replace the stored message that a guardrail has just redacted.

        Args:
            redact_message: The message as it is after the redaction.
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @abstractmethod
    def sync_agent(self, agent: AgentT, **kwargs: Any) -> None:
        """Store the agent's state, and its pause if it has one.

        Args:
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    def initialize_multi_agent(self, source: "MultiAgentBase", **kwargs: Any) -> None:
        """Load what the session holds of a Graph or Swarm into it, or enter it as new.

        Args:
            source: The Graph or Swarm, whose `id` is its key in the session.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.

        Raises:
            NotImplementedError: The subclass keeps only agents.
        """
        raise NotImplementedError(_agents_only(self, "initialize_multi_agent"))

    def sync_multi_agent(self, source: "MultiAgentBase", **kwargs: Any) -> None:
        """Store the progress of a Graph or Swarm.

        Args:
            source: The Graph or Swarm, whose `id` is its key in the session.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.

        Raises:
            NotImplementedError: The subclass keeps only agents.
        """
        raise NotImplementedError(_agents_only(self, "sync_multi_agent"))

    async def _restore_multi_agent(self, source: "MultiAgentBase") -> None:
        """Called before a Graph or Swarm is used, for a manager that does not restore it when it is built."""

    def locate(self, owner: Any) -> str | None:
        """Give the path or URL of the file that holds an agent's state, if the store has such a thing.

        Args:
            owner: An agent, Graph or Swarm of this session.
        """
        location = self._slot(owner)
        blobs = location.store._direct_blobs() if hasattr(location.store, "_direct_blobs") else location.store
        return blobs.locate(location.key) if isinstance(blobs, Blobs) else None

    def _slot(self, owner: Any) -> RecordLocation:
        is_agent = hasattr(owner, "agent_id")
        name = owner.agent_id if is_agent else owner.id
        session = getattr(self, "session_id", "")
        write = partial(self.sync_agent if is_agent else self.sync_multi_agent, owner)
        key = f"{session}/{'agent' if is_agent else 'multi_agent'}/{name}"
        return RecordLocation(f"{name!r} in session {session!r}", self, key, lambda: None, write)

    @property
    def _seam(self) -> SessionStore:
        # The leases are kept by process, because a forked child holds none of its parent's.
        leases = vars(self).setdefault("_held_leases", {}).setdefault(os.getpid(), {})
        return SessionStore(self._slot, self._run_blocking, self._restore_multi_agent, leases, self._durable)

    async def _on_multi_agent_progress(self, event: Any) -> None:
        lease = self._seam.lease_of(event.source)
        # Other nodes are writing their records, and an older capture must not land on a newer one.
        await (self._save_multi_agent(event.source) if lease is None else lease.commit())

    async def _save_multi_agent(self, source: "MultiAgentBase") -> None:
        self.sync_multi_agent(source)

    def _store_message(self, message: "Message", agent: AgentT) -> None:
        appended = vars(self).setdefault("_last_appended", {})
        resuming = getattr(getattr(agent, "_interrupt_state", None), "resume_answers", None) is not None
        # A background task that ends stores the agent from its own thread, and has to wait for this message.
        with self._seam.resume_errors(agent), self._seam.in_turn(agent):
            if not (resuming and appended.get(id(agent)) is message):  # A continued resume announces it again.
                self._seam.check_fresh_now(agent)
                self.append_message(message, agent)
            if resuming:
                appended[id(agent)] = message
            self.sync_agent(agent)


def store_of(manager: object) -> SessionStore | None:
    """Give the adapter through which the core uses a manager. A mock passes `isinstance`, and has none.

    Args:
        manager: Whatever was passed as `session_manager`, or None.
    """
    return manager._seam if issubclass(type(manager), SessionManager) else None  # type: ignore[attr-defined]  # noqa: SLF001


def _agents_only(manager: object, method: str) -> str:
    return f"{type(manager).__name__} cannot keep a Graph or Swarm. Give it {method}(), or use a built-in manager."
