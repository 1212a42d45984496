"""A session kept as whole snapshots in any `Storage`."""

import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, get_args, runtime_checkable

from .._base.bridge import run_sync, run_to_completion, run_without_loop
from .._base.patching import is_unpatched
from .._identifier import Identifier, new_uuid7
from ..hooks.events import (
    AfterInvocationEvent,
    AfterMultiAgentInvocationEvent,
    AfterNodeCallEvent,
    AgentInitializedEvent,
    BeforeMultiAgentInvocationEvent,
    MessageAddedEvent,
    MessageUpdatedEvent,
    MultiAgentInitializedEvent,
)
from ..hooks.registry import HookRegistry
from ..interrupt._seams import captured
from ..storage.local_file_storage import LocalFileStorage
from ..storage.storage import Storage
from ..types._snapshot import SNAPSHOT_SCHEMA_VERSION, Snapshot
from ..types.session import has_turns
from ._bidi_events import when_bidi_stops
from ._lease import RecordLocation, noting_write
from ._save_order import SaveOrder
from ._snapshot_store import SnapshotStore, checked_id, checked_snapshot_id
from ._stored import expect_message, expect_object, understanding
from .session_manager import SessionManager

if TYPE_CHECKING:
    from ..multiagent.base import MultiAgentBase
    from ..types.agent import LocalAgent
    from ..types.content import Message

logger = logging.getLogger(__name__)

T = TypeVar("T")

SaveLatestStrategy = Literal["message", "invocation", "trigger"]
BidiAgentSaveLatestStrategy = Literal["message", "stop", "trigger"]
MultiAgentSaveLatestStrategy = Literal["node", "invocation"]


@runtime_checkable
class SnapshotTrigger(Protocol):
    """Asked after each invocation whether to keep a snapshot of that moment for good."""

    def __call__(self, *, agent_data: "LocalAgent", **kwargs: Any) -> bool:
        """Tell whether to keep a snapshot. If this raises, only the latest snapshot is written.

        Args:
            agent_data: The agent whose invocation has just ended.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


class SnapshotSessionManager(SessionManager["LocalAgent"]):
    """Keeps the latest snapshot of each agent, Graph or Swarm, and any number of earlier ones of an agent.

    Whatever the `*_on` arguments say, the latest snapshot is written when a call pauses and when that pause is over.

    Args:
        session_id: The session's name in the storage.
        storage: Where the snapshots go. By default the agent's own `storage`, or else the folder `./.strands/`.
        save_latest_on: When an agent is stored: after each "message", after each "invocation", or on a "trigger".
        bidi_agent_save_latest_on: The same for a `BidiAgent`: "message", "stop" or "trigger".
        multi_agent_save_latest_on: The same for a Graph or Swarm: after each "node" or each "invocation".
        snapshot_trigger: Asked after each invocation whether to keep a snapshot of that moment for good.
        durable: Claim every turn and record its steps, as a resume does. A second message at the same time then raises
            `ResumeConflictError`, and after a crash, calling the agent with no prompt continues the turn.
        **kwargs: Accepted for subclasses, and not used.

    Raises:
        ValueError: The id cannot be a folder's name, or a `*_on` argument is none of its choices.

    Example:
        session = SnapshotSessionManager("order-17", storage=LocalFileStorage("sessions"))
        agent = Agent(session_manager=session)
    """

    def __init__(
        self,
        session_id: str = "default-session",
        *,
        storage: Storage | None = None,
        save_latest_on: SaveLatestStrategy = "invocation",
        bidi_agent_save_latest_on: BidiAgentSaveLatestStrategy = "message",
        multi_agent_save_latest_on: MultiAgentSaveLatestStrategy = "node",
        snapshot_trigger: SnapshotTrigger | None = None,
        durable: bool = False,
        **kwargs: Any,
    ) -> None:
        self.session_id = checked_id(session_id, Identifier.SESSION)
        self._save_latest_on = _one_of(SaveLatestStrategy, "save_latest_on", save_latest_on)
        self._save_bidi_on = _one_of(
            BidiAgentSaveLatestStrategy, "bidi_agent_save_latest_on", bidi_agent_save_latest_on
        )
        self._save_multi_agent_on = _one_of(
            MultiAgentSaveLatestStrategy, "multi_agent_save_latest_on", multi_agent_save_latest_on
        )
        self._trigger = snapshot_trigger
        self._durable = durable
        self._save_order = SaveOrder()
        self._stored_paused: set[str] = set()
        self._restored_multi_agents: set[str] = set()
        self._context_managers: list[Any] = []
        self._store = None if storage is None else SnapshotStore(storage, session_id)

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        """Connect to the events of an agent, Graph or Swarm.

        Args:
            registry: The callbacks of the agent, Graph or Swarm that is being built.
            **kwargs: Accepted, and not used.
        """
        registry.add_callback(AgentInitializedEvent, lambda event: self.initialize(event.agent))
        registry.add_callback(MessageAddedEvent, self._on_message)
        registry.add_callback(MessageUpdatedEvent, self._on_message)
        registry.add_callback(AfterInvocationEvent, self._on_agent_stop)
        when_bidi_stops(registry, self._on_agent_stop)

        registry.add_callback(MultiAgentInitializedEvent, lambda event: self.initialize_multi_agent(event.source))
        registry.add_callback(BeforeMultiAgentInvocationEvent, self._on_multi_agent_start)
        registry.add_callback(AfterMultiAgentInvocationEvent, self._on_multi_agent_progress)
        if self._save_multi_agent_on == "node":
            registry.add_callback(AfterNodeCallEvent, self._on_multi_agent_progress)

    async def _run_blocking(self, method: Callable[..., T], /, *args: Any) -> T:
        return await run_to_completion(method, *args)

    def initialize(self, agent: "LocalAgent", **kwargs: Any) -> None:
        """Load the agent's latest snapshot, if it has one, over what the agent was built with.

        Args:
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Accepted, and not used.
        """
        if self._store is None:
            offered = getattr(agent, "storage", None)
            self._store = SnapshotStore(LocalFileStorage() if offered is None else offered, self.session_id)
        if (context_manager := getattr(agent, "context_manager", None)) is not None:
            self._context_managers.append(context_manager)
        given = len(agent.messages)
        if not self._run_now(lambda: self.restore_snapshot(agent)):
            return
        if given:
            logger.warning("Session %r replaces the %d messages that its agent was built with", self.session_id, given)
        if has_turns(agent) and getattr(agent.model, "stateful", False):  # Such a model keeps the history itself.
            agent.messages = []

    def append_message(self, message: "Message", agent: "LocalAgent", **kwargs: Any) -> None:
        """Do nothing: the next snapshot will hold the message.

        Args:
            message: The message that has just been appended to `agent.messages`.
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Accepted, and not used.
        """

    def redact_latest_message(self, redact_message: "Message", agent: "LocalAgent", **kwargs: Any) -> None:
        """Save now, so that the original leaves the latest snapshot. Kept snapshots are never rewritten.

        Args:
            redact_message: The message as it is after the redaction.
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Accepted, and not used.
        """
        self._snapshots.record_at(self._snapshots.latest_key(agent.agent_id)).write_whole_next()
        self._run_now(lambda: self._save(agent))

    def sync_agent(self, agent: "LocalAgent", **kwargs: Any) -> None:
        """Write the agent's latest snapshot now.

        Args:
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Accepted, and not used.
        """
        self._run_now(lambda: self._save(agent))

    def initialize_multi_agent(self, source: "MultiAgentBase", **kwargs: Any) -> None:
        """Get ready for a Graph or Swarm, which is restored when it is first invoked.

        Args:
            source: The Graph or Swarm, whose `id` is its key in the session.
            **kwargs: Accepted, and not used.

        Raises:
            RuntimeError: The manager was given no `storage`.
        """
        if self._store is None:
            raise RuntimeError("This manager requires a storage backend for multi-agent sessions. Pass it storage=.")
        checked_id(source.id, Identifier.AGENT)
        self._restored_multi_agents.discard(source.id)

    def sync_multi_agent(self, source: "MultiAgentBase", **kwargs: Any) -> None:
        """Write the snapshot of a Graph or Swarm now.

        Args:
            source: The Graph or Swarm, whose `id` is its key in the session.
            **kwargs: Accepted, and not used.
        """
        self._run_now(lambda: self._save_multi_agent(source))

    async def save_snapshot(self, agent: "LocalAgent", *, is_latest: bool) -> str | None:
        """Store the agent as it is now.

        Args:
            agent: The agent, whose `agent_id` is its key in the session.
            is_latest: True overwrites the latest snapshot. False keeps a new one for good.

        Returns:
            The id of the kept snapshot, or None for the latest.
        """
        return await self._save(agent, latest=is_latest, keep=not is_latest)

    async def restore_snapshot(self, agent: "LocalAgent", *, snapshot_id: str | None = None) -> bool:
        """Load a kept snapshot, or the latest one, and tell whether it exists. Nothing is written.

        Args:
            agent: The agent, whose `agent_id` is its key in the session.
            snapshot_id: An id from `save_snapshot` or `list_snapshot_ids`. None means the latest.

        Raises:
            SessionException: The snapshot cannot be read.
        """
        if snapshot_id is None:
            key = self._snapshots.latest_key(agent.agent_id)
        else:
            key = self._snapshots.kept_key(agent.agent_id, snapshot_id)
        snapshot = await self._snapshots.read(key, "agent")
        if snapshot is None:
            return False
        with understanding(self._snapshots.locate(key)):
            for message in snapshot.data.get("messages", ()):
                expect_message(message)
            agent.load_snapshot(snapshot)
        if _is_paused(agent):
            agent._interrupt_state.revision.loaded = snapshot_id is None  # type: ignore[attr-defined]
            self._stored_paused.add(agent.agent_id)
        return True

    async def list_snapshot_ids(
        self, agent: "LocalAgent", *, limit: int | None = None, start_after: str | None = None
    ) -> list[str]:
        """Give the ids of the agent's kept snapshots, oldest first.

        Args:
            agent: The agent, whose `agent_id` is its key in the session.
            limit: The most to give. None gives all.
            start_after: The last id of the previous page.
        """
        floor = "" if start_after is None else checked_snapshot_id(start_after)
        ids = [name for name in await self._snapshots.kept_ids(agent.agent_id) if name > floor]
        return ids if limit is None else ids[: max(limit, 0)]

    async def delete_session(self) -> None:
        """Remove every snapshot of the session, and what its context managers archived."""
        await self._snapshots.delete_all()
        for context_manager in self._context_managers:
            if (archive := getattr(context_manager, "archive", None)) is not None:
                await archive.clear_session()
        self._stored_paused.clear()

    async def _on_message(self, event: Any) -> None:
        if self._strategy(event.agent) == "message":
            await self._save(event.agent)

    async def _on_agent_stop(self, event: Any) -> None:
        agent = event.agent
        # A pause that is not stored is lost, and one that stays stored could be answered a second time.
        due = self._strategy(agent) != "trigger" or _is_paused(agent) or agent.agent_id in self._stored_paused
        try:
            keep = self._trigger is not None and bool(self._trigger(agent_data=agent))
        except Exception:
            logger.exception("The snapshot trigger of session %r failed; saving the latest snapshot", self.session_id)
            keep = False
            due = True
        if keep or due:
            await self._save(agent, keep=keep)

    async def _on_multi_agent_start(self, event: BeforeMultiAgentInvocationEvent) -> None:
        await self._restore_multi_agent(event.source)

    async def _restore_multi_agent(self, source: "MultiAgentBase") -> None:
        """Load the snapshot of a Graph or Swarm, the first time that this is called for it."""
        if source.id in self._restored_multi_agents:
            return
        key = self._snapshots.latest_key(source.id, "multiAgent")
        if (snapshot := await self._snapshots.read(key, "multiAgent")) is not None:
            with understanding(self._snapshots.locate(key)):
                source.deserialize_state(expect_object(snapshot.data["state"], "state"))
        self._restored_multi_agents.add(source.id)

    async def _on_multi_agent_progress(self, event: Any) -> None:
        if event.source.id in self._restored_multi_agents:  # A snapshot that could not be read is left as it is.
            await super()._on_multi_agent_progress(event)

    def _strategy(self, agent: "LocalAgent") -> str:
        return self._save_latest_on if has_turns(agent) else self._save_bidi_on

    async def _save(self, agent: "LocalAgent", *, latest: bool = True, keep: bool = False) -> str | None:
        lease = self._seam.lease_of(agent)
        if latest and lease is not None and not lease.is_committing:  # Calls are writing their records too.
            await lease.commit()
            return await self._save(agent, latest=False, keep=True) if keep else None
        name = agent.agent_id
        key = self._snapshots.latest_key(name)
        async with self._saving(agent, key) if latest else nullcontext():
            snapshot_id = new_uuid7() if keep else None
            keys = [] if snapshot_id is None else [self._snapshots.kept_key(name, snapshot_id)]
            if latest:
                keys.append(key)
            paused = _is_paused(agent)
            if latest and paused:  # Before the write, which may land even if it raises.
                self._stored_paused.add(name)
            await self._snapshots.write(_snapshot_of(agent), *keys)
            if latest and not paused:
                self._stored_paused.discard(name)
        return snapshot_id

    async def _save_multi_agent(self, source: "MultiAgentBase") -> None:
        key = self._snapshots.latest_key(source.id, "multiAgent")
        async with self._saving(source, key):
            content = {"orchestrator_id": source.id, "state": source.serialize_state()}
            await self._snapshots.write(Snapshot("multiAgent", SNAPSHOT_SCHEMA_VERSION, content, {}), key)

    @asynccontextmanager
    async def _saving(self, owner: Any, key: str) -> AsyncIterator[None]:
        async with self._save_order.of(key):
            lease = await self._seam.acquire(owner) if self._seam.needs_lease(owner) else None
            if lease is None and self._seam.lease_of(owner) is None:
                await self._seam.check_fresh(owner)
            try:
                with noting_write(owner):
                    yield
            finally:
                if lease is not None:
                    await self._run_blocking(lease.release)

    def _run_now(self, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """An event loop costs more than a write, so it is only made for code of others, which may need one."""
        plain = (
            type(self) is SnapshotSessionManager and getattr(self._snapshots.storage, "_needs_no_loop", False) is True
        )
        return run_without_loop(start) if plain else run_sync(start)

    def _slot(self, owner: Any) -> RecordLocation:
        scope, name = ("agent", owner.agent_id) if hasattr(owner, "agent_id") else ("multiAgent", owner.id)
        key = self._snapshots.latest_key(name, scope)

        # A subclass that reads the snapshot in its own way would miss the files beside it.
        record = self._snapshots.record_at(key) if is_unpatched(self, "restore_snapshot") else None

        def read() -> dict[str, Any]:
            snapshot = self._run_now(lambda: self._snapshots.read(key, scope))
            data = {} if snapshot is None else snapshot.data
            return data if scope == "agent" else data.get("state", {}).get("_internal_state") or {}

        return replace(super()._slot(owner), store=self._snapshots.storage, key=key, read=read, record=record)

    @property
    def _snapshots(self) -> SnapshotStore:
        if self._store is None:
            raise RuntimeError("This manager requires a storage backend. Pass it storage=, or give it to an Agent.")
        return self._store


def _one_of(choices: Any, name: str, value: T) -> T:
    if value not in get_args(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, get_args(choices)))}; {value!r} is not.")
    return value


def _snapshot_of(agent: "LocalAgent") -> Snapshot:
    data = captured(agent)
    if data is not None and is_unpatched(agent, "take_snapshot"):  # A commit is spared a copy of the whole history.
        return Snapshot("agent", SNAPSHOT_SCHEMA_VERSION, data, {})
    return agent.take_snapshot(preset="session", include=["system_prompt"])


def _is_paused(agent: Any) -> bool:
    return has_turns(agent) and bool(agent._interrupt_state.is_live)
