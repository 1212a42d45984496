"""Hook events that only a BidiAgent fires."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...hooks.registry import BaseHookEvent

if TYPE_CHECKING:
    from ..agent.agent import BidiAgent
    from ..models.model import ConnectionTimeoutError
    from ..types.events import RestartReason


@dataclass
class _BidiHookEvent(BaseHookEvent):
    """An event of one live conversation.

    Attributes:
        agent: The `BidiAgent` in which it happens.
    """

    agent: "BidiAgent"


@dataclass
class BidiResponseStopEvent(_BidiHookEvent):
    """The model has ended a response. A lost connection does not count.

    Attributes:
        response_id: The same for the start and the stop of one response.
    """

    response_id: str


@dataclass
class BidiBargeInEvent(_BidiHookEvent):
    """The user has spoken over the model."""


@dataclass
class BidiBeforeConnectionRestartEvent(_BidiHookEvent):
    """The connection is about to be replaced.

    Attributes:
        reason: "timeout" if the provider ended the connection, or "scheduled".
        timeout_error: What the model raised, if the reason is a timeout.
    """

    reason: "RestartReason"
    timeout_error: "ConnectionTimeoutError | None" = None


@dataclass
class BidiAfterConnectionRestartEvent(_BidiHookEvent):
    """The connection has been replaced, unless there is an `exception`.

    Attributes:
        reason: "timeout" if the provider ended the connection, or "scheduled".
        exception: Why the new connection failed, or None.
    """

    reason: "RestartReason"
    exception: Exception | None = None


@dataclass
class BidiAgentStopEvent(_BidiHookEvent):
    """The last step of `stop()`, also if closing the model failed. Callbacks run in reverse order."""

    @property
    def should_reverse_callbacks(self) -> bool:
        return True
