"""What the File and S3 managers share: they are their own repository, and their hooks leave the event loop."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from .._base.bridge import run_to_completion
from .._base.patching import is_unpatched
from ..hooks.events import (
    AfterInvocationEvent,
    AfterMultiAgentInvocationEvent,
    AfterNodeCallEvent,
    AgentInitializedEvent,
    MessageAddedEvent,
    MessageUpdatedEvent,
    MultiAgentInitializedEvent,
)
from ..hooks.registry import HookRegistry
from ..storage._blobs import Blobs
from ..types.exceptions import SessionException
from ._bidi_events import when_bidi_stops
from ._blob_repository import (
    BlobRepository,
    agent_folder,
    agent_key,
    message_key,
    messages_folder,
    multi_agent_key,
    session_folder,
)
from ._lease import RecordLocation
from ._save_order import SaveOrder
from ._stored import decode, encode
from .repository_session_manager import RepositorySessionManager

if TYPE_CHECKING:
    from ..multiagent.base import MultiAgentBase
    from ..types.agent import LocalAgent

T = TypeVar("T")


class BlobSessionManager(RepositorySessionManager, BlobRepository):
    """A session in `blobs`. Each event costs one step to a thread, whatever it writes.

    Args:
        session_id: The session's name.
        blobs: The folder or the bucket that holds the records.
        durable: Claim every turn and record its steps, as a resume does.
    """

    def __init__(self, session_id: str, blobs: Blobs, *, durable: bool) -> None:
        self.blobs = blobs
        self._save_order = SaveOrder()
        super().__init__(session_id, self, durable=durable)

    @abstractmethod
    def _path_of_blob(self, key: str) -> str:
        """Give a key's place in the folder or the bucket."""

    # Existing subclasses call the next three methods.

    def _get_session_path(self, session_id: str) -> str:
        return self._path_of_blob(session_folder(session_id))

    def _get_agent_path(self, session_id: str, agent_id: str) -> str:
        return self._path_of_blob(agent_folder(session_id, agent_id))

    def _get_message_path(self, session_id: str, agent_id: str, message_id: int) -> str:
        return self._path_of_blob(message_key(session_id, agent_id, message_id))

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        # Constructors fire the first two, and cannot await.
        registry.add_callback(AgentInitializedEvent, lambda event: self.initialize(event.agent))
        registry.add_callback(MultiAgentInitializedEvent, lambda event: self.initialize_multi_agent(event.source))
        registry.add_callback(MessageAddedEvent, self._on_message_added)
        registry.add_callback(MessageUpdatedEvent, self._on_message_updated)
        registry.add_callback(AfterInvocationEvent, self._on_agent_stop)
        when_bidi_stops(registry, self._on_agent_stop)
        registry.add_callback(AfterNodeCallEvent, self._on_multi_agent_progress)
        registry.add_callback(AfterMultiAgentInvocationEvent, self._on_multi_agent_progress)

    async def _run_blocking(self, method: Callable[..., T], /, *args: Any) -> T:
        return await run_to_completion(method, *args)

    def _enter(self, agent: "LocalAgent") -> None:
        name = agent.agent_id
        if self._message_ids(self.session_id, name):  # Starting afresh would write over them.
            folder = self.blobs.locate(messages_folder(self.session_id, name))
            raise SessionException(
                f"{self._locate_agent(name)} is missing, yet {folder} holds messages. They are left as they are."
                " Restore the file from a backup, delete the session, or use another session id."
            )
        super()._enter(agent)

    async def _on_message_added(self, event: Any) -> None:
        async with self._save_order.of(event.agent.agent_id):
            await self._run_blocking(self._store_message, event.message, event.agent)

    async def _on_message_updated(self, event: Any) -> None:
        """Put a BidiAgent's finished transcript in the place of the blank that it began with."""
        name = event.agent.agent_id
        async with self._save_order.of(name):
            for record in self._live_records[name].find(event.message):
                record.message = event.message
                await self._run_blocking(self.update_message, self.session_id, name, record)

    async def _on_agent_stop(self, event: Any) -> None:
        async with self._save_order.of(event.agent.agent_id):
            await self._run_blocking(self.sync_agent, event.agent)

    async def _save_multi_agent(self, source: "MultiAgentBase") -> None:
        async with self._save_order.of(source.id):
            await self._run_blocking(self.sync_multi_agent, _Still(source, self._locate_multi_agent(source.id)))

    def _slot(self, owner: Any) -> RecordLocation:
        is_agent = hasattr(owner, "agent_id")
        key = agent_key(self.session_id, owner.agent_id) if is_agent else multi_agent_key(self.session_id, owner.id)
        # A subclass that reads the record in its own way would miss the files beside it.
        record = self._record_at(key) if is_unpatched(self, "read_agent" if is_agent else "read_multi_agent") else None
        return replace(super()._slot(owner), store=self.blobs, key=key, record=record)

    def _locate_agent(self, agent_id: str) -> str:
        return self.blobs.locate(agent_key(self.session_id, agent_id))

    def _locate_multi_agent(self, multi_agent_id: str) -> str:
        return self.blobs.locate(multi_agent_key(self.session_id, multi_agent_id))


class _Still:
    """A Graph or Swarm with its state held still, for a thread to store while other nodes run on."""

    def __init__(self, source: "MultiAgentBase", place: str) -> None:
        self._source = source
        self._state = encode(source.serialize_state(), place)

    def serialize_state(self) -> dict[str, Any]:
        return decode(self._state)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)
