"""A session kept as one record for each agent and one for each message."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from typing_extensions import deprecated

from ..interrupt._seams import captured
from ..types.content import Message
from ..types.exceptions import SessionException
from ..types.session import Session, SessionAgent, SessionMessage, SessionType, has_turns
from ._lease import RecordLocation
from ._live_records import LiveRecords
from ._repair import pair_tool_calls
from ._stored import encode, understanding
from .session_manager import SessionManager
from .session_repository import SessionRepository

if TYPE_CHECKING:
    from ..multiagent.base import MultiAgentBase
    from ..types.agent import LocalAgent

logger = logging.getLogger(__name__)

T = TypeVar("T")

_SEEDING = "seeding"  # In `_internal_state`: how many messages a new agent was built with, until its first sync.


@deprecated("RepositorySessionManager is deprecated; new code should use SnapshotSessionManager.", category=None)
class RepositorySessionManager(SessionManager["LocalAgent"]):
    """Keeps a session in any `SessionRepository`, creating it if need be. Opening one that exists writes nothing.

    Args:
        session_id: The session's name in the repository.
        session_repository: What stores the records.
        durable: Claim every turn and record its steps, as a resume does.
        **kwargs: Accepted for subclasses, and not used.
    """

    def __init__(
        self, session_id: str, session_repository: SessionRepository, *, durable: bool = False, **kwargs: Any
    ) -> None:
        self._durable = durable
        self.session_id = session_id
        self.session_repository = session_repository
        # bedrock-agentcore's subclass uses these two, and `_is_new_session`.
        self._latest_agent_message: dict[str, SessionMessage | None] = {}
        self._last_synced_internal_state: dict[str, Any] = {}
        self._live_records: dict[str, LiveRecords] = defaultdict(LiveRecords)
        self._unwritten: dict[str, list[Message]] = defaultdict(list)
        self._written_late: dict[str, Message] = {}

        fresh = Session(session_id, SessionType.AGENT)
        self._is_new_session = False
        stored = self._read_or_create(
            lambda: session_repository.read_session(session_id), lambda: session_repository.create_session(fresh)
        )
        self._is_new_session = stored is None
        self.session = stored or fresh

    def initialize(self, agent: "LocalAgent", **kwargs: Any) -> None:
        """Restore the agent, or enter it as new along with the messages that it was built with.

        Args:
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Accepted, and not used.

        Raises:
            SessionException: Another agent of this manager has the same id, or the record cannot be read.
        """
        name = agent.agent_id
        if name in self._latest_agent_message:
            raise SessionException(f"The `agent_id` of an agent must be unique in a session, and {name!r} is taken.")
        if getattr(agent, "storage", None) is not None:
            warnings.warn(
                "The agent has `storage`, yet RepositorySessionManager does not use it. SnapshotSessionManager would.",
                stacklevel=1,
            )
        stored = self._read_or_create(
            lambda: self.session_repository.read_agent(self.session_id, name), lambda: self._enter(agent)
        )
        given = agent.messages
        if stored is None:
            self._latest_agent_message[name] = None
        else:
            self._restore(agent, stored)
        record = SessionAgent.from_agent(agent)
        if given and (stored is None or stored._internal_state.get(_SEEDING) == len(given)):
            self._seed(agent, given)
            record._internal_state[_SEEDING] = len(given)  # As stored, so the next sync takes the mark away.
        self._last_synced_internal_state[name] = self._content_of(record)

    def append_message(self, message: Message, agent: "LocalAgent", **kwargs: Any) -> None:
        """Store a message after the agent's others.

        Args:
            message: The message that has just been appended to `agent.messages`.
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Accepted, and not used.
        """
        self._live_records[agent.agent_id].keep_up_with(agent.messages)
        waiting = self._unwritten[agent.agent_id]
        if not any(message is each for each in (*waiting, self._written_late.pop(agent.agent_id, None))):
            waiting.append(message)
        self._flush(agent.agent_id)
        self._written_late.pop(agent.agent_id, None)

    def redact_latest_message(self, redact_message: Message, agent: "LocalAgent", **kwargs: Any) -> None:
        """Overwrite each record of this very message or, if it has none, the last record if that has the same role.

        Args:
            redact_message: The message as it is after the redaction.
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Accepted, and not used.

        Raises:
            SessionException: The agent has no stored message.
        """
        records = self._live_records[agent.agent_id].find(redact_message)
        if not records:
            last = self._last_record(agent.agent_id)
            if last is None:
                raise SessionException(f"No message to redact: the session holds none of agent {agent.agent_id!r}.")
            if last.message["role"] != redact_message["role"]:
                logger.warning("The redacted message of %r was never stored, so no record changes", agent.agent_id)
                return
            records = [last]
        for record in records:
            record.message = record.redact_message = redact_message  # Both, so that the original leaves the store.
            self.session_repository.update_message(self.session_id, agent.agent_id, record)

    def sync_agent(self, agent: "LocalAgent", **kwargs: Any) -> None:
        """Write the agent's record, unless it is as this manager last read or wrote it.

        Args:
            agent: The agent, whose `agent_id` is its key in the session.
            **kwargs: Accepted, and not used.
        """
        with self._seam.in_turn(agent):
            self._flush(agent.agent_id)
            record = SessionAgent.from_agent(agent)
            # A commit always has something new, and to encode a long sub-agent's history just to see that is slow.
            content = None if captured(agent) is not None else self._content_of(record)
            if content is not None and content == self._last_synced_internal_state.get(record.agent_id):
                return
            with self._seam.storing(agent):
                # A write that raises may still have landed, so nothing counts as stored until this one returns.
                self._last_synced_internal_state.pop(record.agent_id, None)
                self.session_repository.update_agent(self.session_id, record)
                self._last_synced_internal_state[record.agent_id] = content

    def initialize_multi_agent(self, source: "MultiAgentBase", **kwargs: Any) -> None:
        """Restore a Graph or Swarm, or enter it as new.

        Args:
            source: The Graph or Swarm, whose `id` is its key in the session.
            **kwargs: Passed on to the repository.
        """
        stored = self._read_or_create(
            lambda: self.session_repository.read_multi_agent(self.session_id, source.id, **kwargs),
            lambda: self.session_repository.create_multi_agent(self.session_id, source, **kwargs),
        )
        if stored is not None:
            with understanding(self._locate_multi_agent(source.id)):
                source.deserialize_state(stored)

    def sync_multi_agent(self, source: "MultiAgentBase", **kwargs: Any) -> None:
        """Store the progress of a Graph or Swarm.

        Args:
            source: The Graph or Swarm, whose `id` is its key in the session.
            **kwargs: Accepted, and not used.
        """
        with self._seam.in_turn(source), self._seam.storing(source):
            self.session_repository.update_multi_agent(self.session_id, source)

    def _slot(self, owner: Any) -> RecordLocation:
        repository = self.session_repository

        def read() -> dict[str, Any]:
            if not hasattr(owner, "agent_id"):
                return (repository.read_multi_agent(self.session_id, owner.id) or {}).get("_internal_state") or {}
            record = repository.read_agent(self.session_id, owner.agent_id)
            return {} if record is None else record._internal_state

        return replace(super()._slot(owner), store=repository, read=read)

    def _read_or_create(self, read: Callable[[], T | None], create: Callable[[], object]) -> T | None:
        """Give the stored record, or None if this call created it."""
        if not self._is_new_session and (stored := read()) is not None:
            return stored
        try:
            create()
        except SessionException:
            if (stored := read()) is None:
                raise
            return stored  # Another worker was first.
        return None

    def _enter(self, agent: "LocalAgent") -> None:
        record = SessionAgent.from_agent(agent)
        if agent.messages:
            record._internal_state[_SEEDING] = len(agent.messages)
        self.session_repository.create_agent(self.session_id, record)

    def _seed(self, agent: "LocalAgent", given: list[Message]) -> None:
        """Store the messages that the agent was built with, or those that a killed process did not get to."""
        last = self._last_record(agent.agent_id)
        for message in given[last.message_id + 1 if last else 0 :]:
            self._add_record(message, agent.agent_id)
            if agent.messages is not given:
                agent.messages.append(message)

    def _restore(self, agent: Any, stored: SessionAgent) -> None:
        lead_in: list[Message] = []
        trimmed = 0
        with understanding(self._locate_agent(agent.agent_id)):
            stored.initialize_internal_state(agent)
            agent.state = type(agent.state)(stored.state)
            if has_turns(agent):
                lead_in = agent.conversation_manager.restore_from_session(stored.conversation_manager_state) or []
                trimmed = agent.conversation_manager.removed_message_count
                if not isinstance(trimmed, int) or trimmed < 0:
                    raise ValueError(f"{trimmed!r} is no count of removed messages")
        records = self._load_records(agent.agent_id, trimmed)
        if not (has_turns(agent) and agent.model.stateful):  # A stateful model keeps the history itself.
            agent.messages = pair_tool_calls([*lead_in, *(record.to_message() for record in records)])

    def _load_records(self, name: str, skip: int) -> list[SessionMessage]:
        def listed(offset: int) -> list[SessionMessage]:
            return self.session_repository.list_messages(session_id=self.session_id, agent_id=name, offset=offset)

        records = listed(skip)
        # Numbering goes on after the last stored message, even if all of them were trimmed.
        known = listed(0) if skip and not records else records
        self._latest_agent_message[name] = known[-1] if known else None
        for record in records:
            self._live_records[name].add(record)
        return records

    def _flush(self, name: str) -> None:
        """Write messages in order. One whose write failed comes first, or the history would have a gap."""
        waiting = self._unwritten[name]
        while waiting:
            self._add_record(waiting[0], name)
            self._written_late[name] = waiting.pop(0)  # A continued resume announces it again.

    def _add_record(self, message: Message, name: str) -> None:
        last = self._last_record(name)
        record = SessionMessage.from_message(message, last.message_id + 1 if last else 0)
        self.session_repository.create_message(self.session_id, name, record)
        self._latest_agent_message[name] = record
        self._live_records[name].add(record)

    def _last_record(self, name: str) -> SessionMessage | None:
        if name not in self._latest_agent_message:
            raise SessionException(f"Agent {name!r} is not in this session. Build it with session_manager=.")
        return self._latest_agent_message[name]

    def _content_of(self, record: SessionAgent) -> bytes:
        """Give the record without its timestamps, as bytes that later changes to the agent cannot reach."""
        parts = [record.state, record.conversation_manager_state, record._internal_state]
        return encode(parts, self._locate_agent(record.agent_id))

    def _locate_agent(self, agent_id: str) -> str:
        return f"agent {agent_id!r} of session {self.session_id!r}"

    def _locate_multi_agent(self, multi_agent_id: str) -> str:
        return f"Graph or Swarm {multi_agent_id!r} of session {self.session_id!r}"
