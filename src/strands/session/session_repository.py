"""The interface of a store that keeps a session record by record."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from typing_extensions import deprecated

from ..types.session import Session, SessionAgent, SessionMessage

if TYPE_CHECKING:
    from ..multiagent.base import MultiAgentBase


@deprecated("SessionRepository is deprecated; a new store should be a strands.storage.Storage.", category=None)
class SessionRepository(ABC):
    """Where a `RepositorySessionManager` keeps its records.

    Reading a missing record gives None, and updating one raises `SessionException`. So should creating a session or
    an agent that exists: that is how the manager learns that another worker was first.
    """

    @abstractmethod
    def create_session(self, session: Session, **kwargs: Any) -> Session:
        """Store the record that marks a session as existing, and return it.

        Args:
            session: The record, which holds the session's id.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.

        Raises:
            SessionException: The session exists already.
        """

    @abstractmethod
    def read_session(self, session_id: str, **kwargs: Any) -> Session | None:
        """Give a session's record, or None if there is no such session.

        Args:
            session_id: The name under which it was created.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @abstractmethod
    def create_agent(self, session_id: str, session_agent: SessionAgent, **kwargs: Any) -> None:
        """Store the record of an agent that is new to the session.

        Args:
            session_id: The session that the record belongs to.
            session_agent: The record, which holds its own `agent_id`.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.

        Raises:
            SessionException: The agent exists already.
        """

    @abstractmethod
    def read_agent(self, session_id: str, agent_id: str, **kwargs: Any) -> SessionAgent | None:
        """Give an agent's record, or None if it has none.

        Args:
            session_id: The session that the record belongs to.
            agent_id: The agent's key within that session.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @abstractmethod
    def update_agent(self, session_id: str, session_agent: SessionAgent, **kwargs: Any) -> None:
        """Replace an agent's record, which holds its state and any pause.

        Args:
            session_id: The session that the record belongs to.
            session_agent: The record, which holds its own `agent_id`.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.

        Raises:
            SessionException: It has none yet.
        """

    @abstractmethod
    def create_message(self, session_id: str, agent_id: str, session_message: SessionMessage, **kwargs: Any) -> None:
        """Store a message after the agent's others.

        Args:
            session_id: The session that the record belongs to.
            agent_id: The agent's key within that session.
            session_message: The record, whose `message_id` is its position in the history.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @abstractmethod
    def read_message(self, session_id: str, agent_id: str, message_id: int, **kwargs: Any) -> SessionMessage | None:
        """Give one stored message, or None if there is none at that position.

        Args:
            session_id: The session that the record belongs to.
            agent_id: The agent's key within that session.
            message_id: Its position in the history, from 0.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @abstractmethod
    def update_message(self, session_id: str, agent_id: str, session_message: SessionMessage, **kwargs: Any) -> None:
        """Replace a stored message, as after a redaction.

        Args:
            session_id: The session that the record belongs to.
            agent_id: The agent's key within that session.
            session_message: The record, whose `message_id` is its position in the history.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.

        Raises:
            SessionException: There is none at that position.
        """

    @abstractmethod
    def list_messages(
        self, session_id: str, agent_id: str, limit: int | None = None, offset: int = 0, **kwargs: Any
    ) -> list[SessionMessage]:
        """Give an agent's messages, oldest first.

        Args:
            session_id: The session that the record belongs to.
            agent_id: The agent's key within that session.
            limit: The most to give. None gives all.
            offset: How many of the oldest to skip.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    def create_multi_agent(self, session_id: str, multi_agent: "MultiAgentBase", **kwargs: Any) -> None:
        """Store `multi_agent.serialize_state()` under its `id`. Only a Graph or Swarm needs these last three.

        Args:
            session_id: The session that the record belongs to.
            multi_agent: The Graph or Swarm, whose `id` is the record's key.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.

        Raises:
            NotImplementedError: The subclass keeps only agents.
        """
        raise NotImplementedError(_agents_only(self))

    def read_multi_agent(self, session_id: str, multi_agent_id: str, **kwargs: Any) -> dict[str, Any] | None:
        """Give the stored state of a Graph or Swarm, or None if it has none.

        Args:
            session_id: The session that the record belongs to.
            multi_agent_id: Its `id`.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.

        Raises:
            NotImplementedError: The subclass keeps only agents.
        """
        raise NotImplementedError(_agents_only(self))

    def update_multi_agent(self, session_id: str, multi_agent: "MultiAgentBase", **kwargs: Any) -> None:
        """Replace the stored state of a Graph or Swarm with `multi_agent.serialize_state()`.

        Args:
            session_id: The session that the record belongs to.
            multi_agent: The Graph or Swarm, whose `id` is the record's key.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.

        Raises:
            NotImplementedError: The subclass keeps only agents.
        """
        raise NotImplementedError(_agents_only(self))


def _agents_only(repository: object) -> str:
    return f"{type(repository).__name__} cannot keep a Graph or Swarm until it has the three *_multi_agent methods."
