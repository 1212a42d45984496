"""The record-by-record layout, over any blobs.

```
session_<id>/session.json
session_<id>/agents/agent_<id>/agent.json
session_<id>/agents/agent_<id>/messages/message_<n>.json
session_<id>/multi_agents/multi_agent_<id>/multi_agent.json
```
"""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from .._base.bridge import run_without_loop
from .._identifier import Identifier, validate
from ..storage._blobs import Blobs
from ..types.exceptions import SessionException
from ..types.session import Session, SessionAgent, SessionMessage
from ._stored import decode, encode, expect_message, expect_object, understanding, using_store
from ._stored_record import BlockingFiles, StoredRecord
from .session_repository import SessionRepository

if TYPE_CHECKING:
    from ..multiagent.base import MultiAgentBase

T = TypeVar("T")

SESSION_PREFIX = "session_"
AGENT_PREFIX = "agent_"
MESSAGE_PREFIX = "message_"
MULTI_AGENT_PREFIX = "multi_agent_"
MESSAGE_FILENAME_PATTERN = re.compile(rf"{MESSAGE_PREFIX}(0|[1-9]\d*)\.json", re.ASCII)


def session_folder(session_id: str) -> str:
    return f"{SESSION_PREFIX}{validate(session_id, Identifier.SESSION)}/"


def agent_folder(session_id: str, agent_id: str) -> str:
    return f"{session_folder(session_id)}agents/{AGENT_PREFIX}{validate(agent_id, Identifier.AGENT)}/"


def agent_key(session_id: str, agent_id: str) -> str:
    return agent_folder(session_id, agent_id) + "agent.json"


def messages_folder(session_id: str, agent_id: str) -> str:
    return agent_folder(session_id, agent_id) + "messages/"


def message_key(session_id: str, agent_id: str, message_id: int) -> str:
    if not isinstance(message_id, int):
        raise ValueError(f"A message id must be an integer, not {message_id!r}")
    return f"{messages_folder(session_id, agent_id)}{MESSAGE_PREFIX}{message_id}.json"


def multi_agent_key(session_id: str, multi_agent_id: str) -> str:
    name = validate(multi_agent_id, Identifier.AGENT)
    return f"{session_folder(session_id)}multi_agents/{MULTI_AGENT_PREFIX}{name}/multi_agent.json"


class BlobRepository(SessionRepository):
    """Each record is one blob, written whole. Plain names such as `_read` are left to subclasses."""

    blobs: Blobs
    _parallel_reads = 1

    def create_session(self, session: Session, **kwargs: Any) -> Session:
        self.__create(session_folder(session.session_id) + "session.json", session._to_fields())
        return session

    def read_session(self, session_id: str, **kwargs: Any) -> Session | None:
        return self.__read(session_folder(session_id) + "session.json", Session._from_fields)

    def delete_session(self, session_id: str, **kwargs: Any) -> None:
        """Remove a session and all that it holds.

        Args:
            session_id: The name under which it was created.
            **kwargs: Accepted, and not used.

        Raises:
            SessionException: There is no such session.
        """
        folder = session_folder(session_id)
        with using_store():
            if not self.blobs.list(folder):
                raise SessionException(f"Session {session_id} does not exist at {self.blobs.locate(folder)}")
            self.blobs.delete(folder)
        vars(self).pop("_stored_records", None)

    def create_agent(self, session_id: str, session_agent: SessionAgent, **kwargs: Any) -> None:
        self.__create(agent_key(session_id, session_agent.agent_id), session_agent._to_fields())

    def read_agent(self, session_id: str, agent_id: str, **kwargs: Any) -> SessionAgent | None:
        return self.__read_owner(agent_key(session_id, agent_id), _agent_from)

    def update_agent(self, session_id: str, session_agent: SessionAgent, **kwargs: Any) -> None:
        key = agent_key(session_id, session_agent.agent_id)
        record = self._record_at(key)
        if record.last_written is None:
            session_agent.created_at = self.__read_existing(key, _agent_from).created_at
        else:
            session_agent.created_at = record.last_written["created_at"]
        run_without_loop(lambda: record.write(session_agent._to_fields()))

    def create_message(self, session_id: str, agent_id: str, session_message: SessionMessage, **kwargs: Any) -> None:
        self.__write(message_key(session_id, agent_id, session_message.message_id), session_message._to_fields())

    def read_message(self, session_id: str, agent_id: str, message_id: int, **kwargs: Any) -> SessionMessage | None:
        return self.__read(message_key(session_id, agent_id, message_id), _message_from)

    def update_message(self, session_id: str, agent_id: str, session_message: SessionMessage, **kwargs: Any) -> None:
        key = message_key(session_id, agent_id, session_message.message_id)
        session_message.created_at = self.__read_existing(key, _message_from).created_at
        self.__write(key, session_message._to_fields())

    def list_messages(
        self, session_id: str, agent_id: str, limit: int | None = None, offset: int = 0, **kwargs: Any
    ) -> list[SessionMessage]:
        wanted = self._message_ids(session_id, agent_id)[offset:][:limit]

        def read(number: int) -> SessionMessage:
            return self.__read_existing(message_key(session_id, agent_id, number), _message_from)

        if min(self._parallel_reads, len(wanted)) < 2:
            return list(map(read, wanted))
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self._parallel_reads, "strands-session") as pool:
            return list(pool.map(read, wanted))

    def _message_ids(self, session_id: str, agent_id: str) -> list[int]:
        """Give the numbers of an agent's stored messages, in order, without reading them."""
        folder = messages_folder(session_id, agent_id)
        with using_store():
            matches = (MESSAGE_FILENAME_PATTERN.fullmatch(key, len(folder)) for key in self.blobs.list(folder))
            return sorted(int(match[1]) for match in matches if match)

    def create_multi_agent(self, session_id: str, multi_agent: "MultiAgentBase", **kwargs: Any) -> None:
        self.__create(multi_agent_key(session_id, multi_agent.id), multi_agent.serialize_state())

    def read_multi_agent(self, session_id: str, multi_agent_id: str, **kwargs: Any) -> dict[str, Any] | None:
        return self.__read_owner(multi_agent_key(session_id, multi_agent_id), dict)

    def update_multi_agent(self, session_id: str, multi_agent: "MultiAgentBase", **kwargs: Any) -> None:
        key = multi_agent_key(session_id, multi_agent.id)
        record = self._record_at(key)
        stored = None if record.last_written is not None else self.__read_existing(key, dict)
        state = multi_agent.serialize_state()
        if stored is None or encode(state, self.blobs.locate(key)) != encode(stored, key):
            run_without_loop(lambda: record.write(state))

    def _record_at(self, key: str) -> StoredRecord:
        """Give what reads and writes the record of an agent, Graph or Swarm."""
        records: dict[str, StoredRecord] = vars(self).setdefault("_stored_records", {})
        if key not in records:
            files = BlockingFiles(self._read_blob, partial(self._write_blob, overwrite=True), self.blobs.delete)
            records[key] = StoredRecord(files, key, ("_internal_state",), self.blobs.locate)
        return records[key]

    def __read_owner(self, key: str, build: Callable[[dict[str, Any]], T]) -> T | None:
        content = run_without_loop(self._record_at(key).read)
        with understanding(self.blobs.locate(key)):
            return None if content is None else build(content)

    def _read_blob(self, key: str) -> bytes | None:
        return self.blobs.read(key)

    def _write_blob(self, key: str, data: bytes, *, overwrite: bool) -> bool:
        return self.blobs.write(key, data, overwrite=overwrite)

    def __read(self, key: str, build: Callable[[dict[str, Any]], T]) -> T | None:
        with using_store():
            data = self._read_blob(key)
        if data is None:
            return None
        with understanding(self.blobs.locate(key)):
            return build(decode(data))

    def __read_existing(self, key: str, build: Callable[[dict[str, Any]], T]) -> T:
        record = self.__read(key, build)
        if record is None:
            raise SessionException(f"{self.blobs.locate(key)} does not exist: it was deleted, or never created.")
        return record

    def __write(self, key: str, record: dict[str, Any], *, overwrite: bool = True) -> bool:
        with using_store():
            return self._write_blob(key, encode(record, self.blobs.locate(key)), overwrite=overwrite)

    def __create(self, key: str, record: dict[str, Any]) -> None:
        if not self.__write(key, record, overwrite=False):
            raise SessionException(f"{self.blobs.locate(key)} already exists. Read or update it instead.")


def _agent_from(values: dict[str, Any]) -> SessionAgent:
    record = SessionAgent._from_fields(values)
    for name in ("state", "conversation_manager_state", "_internal_state"):
        expect_object(getattr(record, name), name)
    return record


def _message_from(values: dict[str, Any]) -> SessionMessage:
    record = SessionMessage._from_fields(values)
    expect_message(record.to_message())
    if not isinstance(record.message_id, int):
        raise TypeError("message_id should be an integer")
    return record
