"""What the steps of the loop share, and the outcomes by which each names the next."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._transcript import Outgoing, Transcript

if TYPE_CHECKING:
    from .._base.flow import Emit
    from ..background_tasks._supervisor import Supervisor
    from ..interrupt import Interrupt
    from ..interrupt._child import Runnable
    from ..middleware._registry import MiddlewareRegistry
    from ..telemetry._run_spans import RunSpans
    from ..telemetry.metrics import Trace
    from ..types._checkpoint import Checkpoint
    from ..types._invocation_context import InvocationContext
    from ..types.content import ContentBlock, Message
    from ..types.event_loop import StopReason
    from ..types.tools import ToolSpec
    from ._output import OutputGoal


class CallModel:
    """Ask the model what to do next."""


@dataclass
class RunTools:
    """Run the calls in the message, or those of them that have no result yet."""

    message: Message


@dataclass
class Stop:
    """End the loop. An `unfinished` resume can be continued with the same answers."""

    reason: StopReason
    message: Message
    interrupts: list[Interrupt] | None = None
    output: Any = None
    checkpoint: Checkpoint | None = None
    unfinished: bool = False


Step = CallModel | RunTools | Stop
CALL_MODEL = CallModel()


class StopRequest:
    """What `cancel` was given, beyond the signal."""

    message: str | None = None
    after_tools = False


@dataclass
class Loop:
    """One run of the loop.

    Attributes:
        emit: Takes stream events. None if nobody wants them.
        streaming: `emit` hands them to a reader, and not only to a callback.
        checkpoint_index: The number of the cycle, if the run is to stop at checkpoints.
        offers_tools: False for a reply during a pause, in which the model can only talk.
        background: Has a say before each model call and each batch, if the agent has background tasks.
    """

    run: Runnable[Any, Any]
    agent: Any
    transcript: Transcript
    middleware: MiddlewareRegistry
    invocation_state: dict[str, Any]
    context: InvocationContext
    stop_request: StopRequest
    emit: Emit | None
    streaming: bool
    spans: RunSpans | None
    goal: OutputGoal | None
    checkpoint_index: int | None
    offers_tools: bool = True
    background: Supervisor | None = None

    def __post_init__(self) -> None:
        self.outgoing = Outgoing(self.transcript)
        self.trace: Trace | None = None
        self.specs: list[ToolSpec] | None = None
        self.counted = (0, 0)  # So many messages hold so many tokens.
        self.counted_at = -1
        self.exchange: list[Message] = []  # What this cycle has added, for its span.

    async def add(self, message: Message, *, show: bool = True) -> None:
        await self.transcript.add(message, self.run, self.context)
        self.exchange.append(message)
        if show and self.emit is not None:
            await self.emit({"message": message})

    async def reply(self, content: str | list[ContentBlock], *, show: bool = False) -> Message:
        """Add a message in the model's place."""
        message: Message = {
            "role": "assistant",
            "content": [{"text": content}] if isinstance(content, str) else content,
        }
        await self.add(message, show=show)
        return message

    def last_message(self) -> Message:
        return self.transcript.last or {"role": "assistant", "content": []}
