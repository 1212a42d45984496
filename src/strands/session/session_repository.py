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
    def create_session(self, session: Session, **kwargs: Any) -> Session: ...

    @abstractmethod
    def read_session(self, session_id: str, **kwargs: Any) -> Session | None: ...

    @abstractmethod
    def create_agent(self, session_id: str, session_agent: SessionAgent, **kwargs: Any) -> None: ...

    @abstractmethod
    def read_agent(self, session_id: str, agent_id: str, **kwargs: Any) -> SessionAgent | None: ...

    @abstractmethod
    def update_agent(self, session_id: str, session_agent: SessionAgent, **kwargs: Any) -> None: ...

    @abstractmethod
    def create_message(
        self, session_id: str, agent_id: str, session_message: SessionMessage, **kwargs: Any
    ) -> None: ...

    @abstractmethod
    def read_message(self, session_id: str, agent_id: str, message_id: int, **kwargs: Any) -> SessionMessage | None: ...

    @abstractmethod
    def update_message(
        self, session_id: str, agent_id: str, session_message: SessionMessage, **kwargs: Any
    ) -> None: ...

    @abstractmethod
    def list_messages(
        self, session_id: str, agent_id: str, limit: int | None = None, offset: int = 0, **kwargs: Any
    ) -> list[SessionMessage]:
        """Give up to `limit` messages, oldest first, after skipping `offset` of them."""

    def create_multi_agent(self, session_id: str, multi_agent: "MultiAgentBase", **kwargs: Any) -> None:
        """Store `multi_agent.serialize_state()` under its `id`. Only a Graph or Swarm needs these last three."""
        raise NotImplementedError(_agents_only(self))

    def read_multi_agent(self, session_id: str, multi_agent_id: str, **kwargs: Any) -> dict[str, Any] | None:
        raise NotImplementedError(_agents_only(self))

    def update_multi_agent(self, session_id: str, multi_agent: "MultiAgentBase", **kwargs: Any) -> None:
        raise NotImplementedError(_agents_only(self))


def _agents_only(repository: object) -> str:
    return f"{type(repository).__name__} cannot keep a Graph or Swarm until it has the three *_multi_agent methods."
