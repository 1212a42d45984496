"""The events that custom tools, executors and middleware yield. Each is a dict."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .content import Message
    from .event_loop import Metrics, StopReason, Usage
    from .tools import ToolResult

__all__ = ["ModelStopReason", "ToolResultEvent", "TypedEvent"]


class TypedEvent(dict[str, Any]):
    """The base of all events.

    Args:
        data: The keys and values to start with, which are copied.
    """

    def __init__(self, data: dict[str, Any] | None = None) -> None:
        if data:
            self.update(data)

    @property
    def is_callback_event(self) -> bool:
        """Whether the caller's stream and the callback handler see this event."""
        return True

    def as_dict(self) -> dict[str, Any]:
        """Return a shallow copy that is a plain dict."""
        return self.copy()

    def prepare(self, invocation_state: dict[str, Any]) -> None:
        """Take what this kind of event shows of the invocation state, just before it is handed out.

        Args:
            invocation_state: The dict that the agent's caller passed, with the agent under "agent".
        """


class ModelStopReason(TypedEvent):
    """The last event of a model call, with the whole message.

    Args:
        stop_reason: Why the model stopped, such as "end_turn" or "tool_use".
        message: The reply, put together from its chunks.
        usage: The tokens of this call alone.
        metrics: How long this call took.
    """

    def __init__(self, stop_reason: "StopReason", message: "Message", usage: "Usage", metrics: "Metrics") -> None:
        self["stop"] = (stop_reason, message, usage, metrics)

    @property
    def is_callback_event(self) -> bool:
        return False

    @property
    def stop_reason(self) -> "StopReason":
        return self["stop"][0]  # type: ignore[no-any-return]

    @property
    def message(self) -> "Message":
        return self["stop"][1]  # type: ignore[no-any-return]

    @property
    def usage(self) -> "Usage":
        return self["stop"][2]  # type: ignore[no-any-return]

    @property
    def metrics(self) -> "Metrics":
        return self["stop"][3]  # type: ignore[no-any-return]


class ToolResultEvent(TypedEvent):
    """The last event of a tool call.

    Args:
        tool_result: What the model will be told, with the id of the call.

    Attributes:
        exception: What the tool raised, if the result reports that.
        backgrounded: The result only says that the work goes on in the background.
    """

    def __init__(
        self, tool_result: "ToolResult", exception: Exception | None = None, *, backgrounded: bool = False
    ) -> None:
        self["type"] = "tool_result"
        self["tool_result"] = tool_result
        self.exception = exception
        self.backgrounded = backgrounded

    @property
    def is_callback_event(self) -> bool:
        return False

    @property
    def tool_result(self) -> "ToolResult":
        return self["tool_result"]  # type: ignore[no-any-return]

    @property
    def tool_use_id(self) -> str:
        return self.tool_result["toolUseId"]
