"""What an invocation returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._base.codec import dumps, loads, stored_form
from ..interrupt import Interrupt
from ._checkpoint import Checkpoint
from ._invocation_context import InvocationContext
from .content import Message
from .event_loop import StopReason

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..telemetry.metrics import EventLoopMetrics


@dataclass
class AgentResult:
    """Why a run stopped, and with what.

    Attributes:
        stop_reason: "end_turn" for an ordinary answer, "interrupt" for a pause, "cancelled", or another `StopReason`.
        message: The last message of the run. `str(result)` gives its text.
        metrics: The agent's own, over its whole life.
        state: The `request_state` that tools could write to.
        interrupts: The open questions, when `stop_reason` is "interrupt".
        structured_output: An instance of the `structured_output_model`, if one was asked for and the model gave it.
        checkpoint: Where to go on from, when `stop_reason` is "checkpoint".
        invocation_context: The usage of the whole request, sub-agents included.
    """

    stop_reason: StopReason
    message: Message
    metrics: EventLoopMetrics
    state: Any
    interrupts: Sequence[Interrupt] | None = None
    structured_output: BaseModel | None = None
    checkpoint: Checkpoint | None = None
    invocation_context: InvocationContext | None = field(default=None, compare=False, repr=False)

    # True if the agent ended its own work with `cancel(after_current_tools=True)`, as the `stop` tool does.
    _stopped_itself = False

    def __str__(self) -> str:
        """Give the questions if there are any, else the structured output as JSON, else the message's text."""
        if self.interrupts:
            return str([question.to_dict() for question in self.interrupts])
        if self.structured_output is not None:
            return self.structured_output.model_dump_json()
        return "".join(f"{text}\n" for text in texts_of(self.message))

    @property
    def context_size(self) -> int | None:
        """Tokens in the last prompt, if the model reported them."""
        return self.metrics.latest_context_size

    @property
    def projected_context_size(self) -> int | None:
        """The least number of tokens that the next prompt will hold."""
        return self.metrics.projected_context_size

    def to_dict(self) -> dict[str, Any]:
        """Give the stop reason, the message and the checkpoint as JSON data."""
        message = stored_form(self.message)
        checkpoint = self.checkpoint and self.checkpoint.to_dict()
        return {"type": "agent_result", "message": message, "stop_reason": self.stop_reason, "checkpoint": checkpoint}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> AgentResult:
        """Read what `to_dict` gave. The metrics and the state are empty.

        Args:
            data: A dict whose "type" is "agent_result".

        Raises:
            TypeError: It has another type.
        """
        from ..telemetry.metrics import EventLoopMetrics

        if data.get("type") != "agent_result":
            raise TypeError(f"AgentResult.from_dict: unexpected type {data.get('type')!r}")
        checkpoint = Checkpoint.from_dict(data["checkpoint"]) if data.get("checkpoint") else None
        return cls(data["stop_reason"], loads(dumps(data["message"])), EventLoopMetrics(), {}, checkpoint=checkpoint)


def texts_of(message: Any) -> list[str]:
    """Give the text blocks of a message, cited ones included."""
    blocks = [block for block in message.get("content", ()) if isinstance(block, dict)]
    parts = (part for block in blocks for part in block.get("citationsContent", {}).get("content", [block]))
    return [part["text"] for part in parts if "text" in part]


def was_cut_off(result: Any) -> bool:
    """Tell whether a cancel ended the run before its work was done."""
    return bool(result.stop_reason == "cancelled" and getattr(result, "_stopped_itself", False) is not True)


def mark_stopped_itself(result: AgentResult) -> None:
    result._stopped_itself = True  # noqa: SLF001
