"""What an agent asks of its session."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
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
from ..interrupt._state import InterruptState
from ..storage._blobs import Blobs
from ._bidi_events import when_bidi_stops
from ._lease import RecordLocation, SessionLease, check_fresh, noting_write

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..multiagent.base import MultiAgentBase
    from ..types.agent import LocalAgent
    from ..types.content import Message

AgentT = TypeVar("AgentT", bound="LocalAgent", default="Agent", contravariant=True)
T = TypeVar("T")


class SessionManager(HookProvider, ABC, Generic[AgentT]):
    """Restores an agent when it is built, and stores it as it changes.

    A subclass's methods are called on the agent's thread. During a resume, `sync_agent` is also called from the threads
    of sub-agents, one call at a time.
    """

    session_id: str

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        """Connect the methods below to the events of an agent, Graph or Swarm."""

        def sync(event: Any) -> None:
            with self._store_errors(event.agent):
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

    async def _restore_multi_agent(self, source: "MultiAgentBase") -> None:
        """Called before a Graph or Swarm is used, for a manager that does not restore it when it is built."""

    async def _open_keeper(self, owner: Any) -> SessionLease:
        """Hold the session for a resume. The loop calls this.

        Raises:
            ResumeConflictError: Another worker holds it, or has moved it on.
        """
        lease = self._lease_for(owner)
        try:
            await self._run_blocking(lease.take)
        except BaseException:
            lease.release()  # A cancelled caller may have got it all the same.
            raise
        return lease

    async def _check_not_paused(self, owner: Any) -> None:
        """Refuse a new prompt if another worker has paused the session since it was loaded. The loop calls this."""
        if self._can_claim(owner):
            await self._run_blocking(self._check_fresh, owner)

    def locate(self, owner: Any) -> str | None:
        """Give the path or URL of the file that holds an agent's state, if the store has such a thing."""
        location = self._location(owner)
        blobs = location.store._direct_blobs() if hasattr(location.store, "_direct_blobs") else location.store
        return blobs.locate(location.key) if isinstance(blobs, Blobs) else None

    def _can_claim(self, owner: Any) -> bool:
        """Other stores may be slow or behind, so they are only checked where a pause is at stake."""
        return isinstance(getattr(owner, "_interrupt_state", None), InterruptState) and hasattr(
            self._location(owner).store, "acquire_claim"
        )

    def _check_fresh(self, owner: Any) -> None:
        if id(owner) not in self._leases and self._can_claim(owner):
            check_fresh(self._location(owner), owner._interrupt_state)

    def _location(self, owner: Any) -> RecordLocation:
        is_agent = hasattr(owner, "agent_id")
        name, session = owner.agent_id if is_agent else owner.id, getattr(self, "session_id", "")
        write = partial(self.sync_agent if is_agent else self.sync_multi_agent, owner)
        key = f"{session}/{'agent' if is_agent else 'multi_agent'}/{name}"
        return RecordLocation(f"{name!r} in session {session!r}", self, key, lambda: None, write)

    @property
    def _leases(self) -> dict[int, SessionLease]:
        # By process: a forked child holds none of its parent's claims.
        return vars(self).setdefault("_held_keepers", {}).setdefault(os.getpid(), {})  # type: ignore[no-any-return]

    def _lease_for(self, owner: Any) -> SessionLease:
        return SessionLease(self._location(owner), owner, self._run_blocking, self._leases)

    def _needs_claim(self, owner: Any) -> bool:
        """A pause that is written from stale state could be answered a second time."""
        state = getattr(owner, "_interrupt_state", None)
        if not isinstance(state, InterruptState) or id(owner) in self._leases:
            return False
        return state.is_live and (not state.revision.unwritten or self._can_claim(owner))

    def _in_turn(self, owner: Any) -> AbstractContextManager[Any]:
        """During a resume, an older capture must not land on the record of a call that has started since."""
        lease = self._leases.get(id(owner))
        return nullcontext() if lease is None else lease.writing

    @contextmanager
    def _storing(self, owner: Any) -> Iterator[None]:
        """Wrap a write of an owner's state."""
        lease = self._lease_for(owner) if self._needs_claim(owner) else None
        if lease is not None:
            lease.take()
        else:
            self._check_fresh(owner)
        try:
            with noting_write(owner):
                yield
        finally:
            if lease is not None:
                lease.release()

    async def _on_multi_agent_progress(self, event: Any) -> None:
        lease = self._leases.get(id(event.source))
        # Other nodes are writing their records, and an older capture must not land on a newer one.
        await (self._save_multi_agent(event.source) if lease is None else lease.commit())

    async def _save_multi_agent(self, source: "MultiAgentBase") -> None:
        self.sync_multi_agent(source)

    def _store_message(self, message: "Message", agent: AgentT) -> None:
        appended = vars(self).setdefault("_last_appended", {})
        resuming = getattr(getattr(agent, "_interrupt_state", None), "resume_answers", None) is not None
        with self._store_errors(agent):
            if not (resuming and appended.get(id(agent)) is message):  # A continued resume announces it again.
                self._check_fresh(agent)
                self.append_message(message, agent)
            if resuming:
                appended[id(agent)] = message
            self.sync_agent(agent)

    def _store_errors(self, owner: Any) -> AbstractContextManager[None]:
        lease = self._leases.get(id(owner))
        return nullcontext() if lease is None else lease.failing_to("store")


def _agents_only(manager: object, method: str) -> str:
    return f"{type(manager).__name__} cannot keep a Graph or Swarm. Give it {method}(), or use a built-in manager."
