"""The records that a session repository keeps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime, timezone
from enum import Enum
from typing import TYPE_CHECKING, Any

from typing_extensions import Self

from .._base.codec import copy_tree, dumps, loads, looks_encoded, stored_form
from ..interrupt._seams import captured

if TYPE_CHECKING:
    from .agent import LocalAgent
    from .content import Message

__all__ = ["Session", "SessionAgent", "SessionMessage", "SessionType", "decode_bytes_values", "encode_bytes_values"]

_INTERNAL_KEYS = ("interrupt_state", "cascade", "model_state")


class SessionType(str, Enum):
    """The kind of a session. Those of a Graph or Swarm are `AGENT` too."""

    AGENT = "AGENT"


def encode_bytes_values(obj: Any) -> Any:
    """Copy nested dicts and lists, putting each `bytes` into its stored, base64 form.

    Args:
        obj: Any value. It is left as it is.
    """

    def encode(value: Any) -> Any:
        return stored_form(value) if isinstance(value, bytes) or looks_encoded(value) else value

    return _map_tree(obj, encode)


def decode_bytes_values(obj: Any) -> Any:
    """Undo `encode_bytes_values`.

    Args:
        obj: Data in the stored form. It is left as it is.
    """

    def decode(value: Any) -> Any:
        return loads(dumps(value)) if looks_encoded(value) else value

    return _map_tree(obj, decode)


def _map_tree(root: Any, convert: Callable[[Any], Any]) -> Any:
    # A work list, since a nested pause goes deeper than Python's recursion limit allows.
    top = [root]
    slots: list[tuple[Any, Any]] = [(top, 0)]
    while slots:
        parent, slot = slots.pop()
        value = convert(parent[slot])
        if value is not parent[slot]:
            pass  # It has been converted whole.
        elif isinstance(value, dict):
            value = dict(value)
            slots.extend((value, key) for key in value)
        elif isinstance(value, list):
            value = list(value)
            slots.extend((value, index) for index in range(len(value)))
        parent[slot] = value
    return top[0]


def _now() -> str:
    return datetime.now(timezone.utc).isoformat()


@dataclass
class _Record:
    @classmethod
    def from_dict(cls, env: dict[str, Any]) -> Self:
        """Read what `to_dict` wrote. Unknown keys are ignored.

        Args:
            env: The fields by name, with bytes in their stored form.
        """
        return cls._from_fields(decode_bytes_values(env))

    def to_dict(self) -> dict[str, Any]:
        """Give a copy that `json.dumps` accepts."""
        encoded: dict[str, Any] = encode_bytes_values(self._to_fields())
        return encoded

    @classmethod
    def _from_fields(cls, values: Mapping[str, Any]) -> Self:
        """Like `from_dict`, with nothing copied or decoded."""
        return cls(**{item.name: values[item.name] for item in fields(cls) if item.name in values})

    def _to_fields(self) -> dict[str, Any]:
        """Like `to_dict`, with nothing copied or encoded."""
        return {item.name: getattr(self, item.name) for item in fields(self)}


@dataclass
class SessionMessage(_Record):
    """One message of an agent's history.

    Attributes:
        message: The role and the content, as they joined the history.
        message_id: Its position among all the agent's stored messages, from 0.
        redact_message: What a guardrail has put in its place, if anything.
        created_at: When the record was first made, in ISO 8601 and UTC.
        updated_at: When this version of it was made, in the same form.
    """

    message: "Message"
    message_id: int
    redact_message: "Message | None" = None
    created_at: str = field(default_factory=_now)
    updated_at: str = field(default_factory=_now)

    @classmethod
    def from_message(cls, message: "Message", index: int) -> Self:
        """Wrap a message, without copying it.

        Args:
            message: A message of the history.
            index: Becomes the `message_id`.
        """
        return cls(message, index)

    def to_message(self) -> "Message":
        """Give the message as the model may see it: the redacted one, if there is one."""
        return self.message if self.redact_message is None else self.redact_message


@dataclass
class SessionAgent(_Record):
    """All that a session keeps of an agent, apart from its messages.

    Attributes:
        agent_id: The key of this record within its session.
        state: The values of `agent.state`.
        conversation_manager_state: What the conversation manager's `get_state` gave.
        created_at: When the record was first made, in ISO 8601 and UTC.
        updated_at: When this version of it was made, in the same form.
    """

    agent_id: str
    state: dict[str, Any]
    conversation_manager_state: dict[str, Any]
    _internal_state: dict[str, Any] = field(default_factory=dict)
    created_at: str = field(default_factory=_now)
    updated_at: str = field(default_factory=_now)

    @classmethod
    def from_agent(cls, agent: "LocalAgent") -> Self:
        """Capture an agent as it is now. Of a BidiAgent, only `state` is kept.

        Args:
            agent: An `Agent` or a `BidiAgent`.

        Raises:
            ValueError: It has no `agent_id`.
        """
        if agent.agent_id is None:
            raise ValueError("agent_id needs to be defined: a session files each agent under it")
        if not has_turns(agent):
            return cls(agent.agent_id, agent.state.get(), {})
        if (data := captured(agent)) is not None:
            kept: dict[str, Any] = {name: data[name] for name in _INTERNAL_KEYS if name in data}
            return cls(agent.agent_id, data["state"], data["conversation_manager_state"], kept)
        full: Any = agent
        internal = {**full._interrupt_state.stored(), "model_state": copy_tree(full._model_state)}
        return cls(full.agent_id, full.state.get(), copy_tree(full.conversation_manager.get_state()), internal)

    def initialize_internal_state(self, agent: "LocalAgent") -> None:
        """Hand the stored pause and model state back to the agent.

        Args:
            agent: The agent that is being restored. A `BidiAgent` has neither, and is left alone.

        Raises:
            ValueError: The pause is damaged, or comes from a newer release.
        """
        if not has_turns(agent):
            return
        full: Any = agent
        if "interrupt_state" in self._internal_state:
            full._interrupt_state.load(self._internal_state)
        if "model_state" in self._internal_state:
            full._model_state = dict(self._internal_state["model_state"])


@dataclass
class Session(_Record):
    """The record that marks a session as existing.

    Attributes:
        session_id: The name that the session manager was given.
        session_type: Always `SessionType.AGENT`.
        created_at: When the record was first made, in ISO 8601 and UTC.
        updated_at: When this version of it was made, in the same form.
    """

    session_id: str
    session_type: SessionType
    created_at: str = field(default_factory=_now)
    updated_at: str = field(default_factory=_now)


def has_turns(agent: object) -> bool:
    """Tell an Agent, which pauses and trims its history, from a BidiAgent, without importing either."""
    return hasattr(agent, "conversation_manager")
