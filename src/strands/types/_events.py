"""Every event that an agent, a graph or a swarm streams.

Constructors assign their keys directly: a call up the class chain would double the cost of an event.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .events import ModelStopReason as ModelStopReason
from .events import ToolResultEvent as ToolResultEvent
from .events import TypedEvent as TypedEvent

if TYPE_CHECKING:
    from collections.abc import Sequence

    from pydantic import BaseModel

    from ..agent.agent_result import AgentResult
    from ..experimental.checkpoint import Checkpoint
    from ..interrupt import Interrupt
    from ..multiagent.base import MultiAgentResult, NodeResult
    from ..telemetry.metrics import EventLoopMetrics
    from .citations import Citation
    from .content import Message
    from .event_loop import StopReason
    from .streaming import ContentBlockDelta, StreamEvent
    from .tools import AgentTool, ToolUse


class _EventWithState(TypedEvent):
    """Shows the invocation state beside its own keys, which win."""

    def prepare(self, invocation_state: dict[str, Any]) -> None:
        self.update({**invocation_state, **self})


# The loop


class InitEventLoopEvent(_EventWithState):
    """An invocation begins."""

    def __init__(self) -> None:
        self["init_event_loop"] = True


class StartEvent(TypedEvent):
    """The older name for the start of a cycle, still sent just before `StartEventLoopEvent`."""

    def __init__(self) -> None:
        self["start"] = True


class StartEventLoopEvent(TypedEvent):
    """A cycle begins."""

    def __init__(self) -> None:
        self["start_event_loop"] = True


class EventLoopThrottleEvent(_EventWithState):
    """A model call is retried after `delay` seconds."""

    def __init__(self, delay: float) -> None:
        self["event_loop_throttled_delay"] = delay


class StructuredOutputEvent(TypedEvent):
    """The structured answer has passed validation."""

    def __init__(self, structured_output: BaseModel) -> None:
        self["structured_output"] = structured_output


class ForceStopEvent(TypedEvent):
    """The invocation is about to fail."""

    def __init__(self, reason: str | Exception) -> None:
        self.update(force_stop=True, force_stop_reason=str(reason))


class EventLoopStopEvent(TypedEvent):
    """The loop has ended; `stop` holds the fields of the result."""

    def __init__(
        self,
        stop_reason: StopReason,
        message: Message,
        metrics: EventLoopMetrics,
        request_state: Any,
        interrupts: Sequence[Interrupt] | None = None,
        structured_output: BaseModel | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self["stop"] = (stop_reason, message, metrics, request_state, interrupts, structured_output, checkpoint)

    @property
    def is_callback_event(self) -> bool:
        return False


class AgentResultEvent(TypedEvent):
    """The last event of an agent's stream."""

    def __init__(self, result: AgentResult) -> None:
        self["result"] = result


# A model call


class ModelStreamChunkEvent(TypedEvent):
    """A chunk, as the model yielded it."""

    def __init__(self, chunk: StreamEvent) -> None:
        self["event"] = chunk

    @property
    def chunk(self) -> StreamEvent:
        return self["event"]  # type: ignore[no-any-return]


class ModelStreamEvent(_EventWithState):
    """What a delta means. It is empty, and hidden from callers, when the delta is of no known kind."""

    def __init__(self, delta_data: dict[str, Any]) -> None:
        self.update(delta_data)

    @property
    def is_callback_event(self) -> bool:
        return bool(self)

    def prepare(self, invocation_state: dict[str, Any]) -> None:
        if "delta" in self:
            super().prepare(invocation_state)


class TextStreamEvent(ModelStreamEvent):
    """More of the answer."""

    def __init__(self, delta: ContentBlockDelta, text: str) -> None:
        self["data"] = text
        self["delta"] = delta


class ToolUseStreamEvent(ModelStreamEvent):
    """More of a tool call; `current_tool_use` has its arguments so far, as text."""

    def __init__(self, delta: ContentBlockDelta, current_tool_use: dict[str, Any]) -> None:
        self.update(type="tool_use_stream", delta=delta, current_tool_use=current_tool_use)


class CitationStreamEvent(ModelStreamEvent):
    """A citation for the text being written."""

    def __init__(self, delta: ContentBlockDelta, citation: Citation) -> None:
        self.update(citation=citation, delta=delta)


class ReasoningTextStreamEvent(ModelStreamEvent):
    """More readable reasoning."""

    def __init__(self, delta: ContentBlockDelta, reasoning_text: str | None) -> None:
        self.update(reasoningText=reasoning_text, delta=delta, reasoning=True)


class ReasoningRedactedContentStreamEvent(ModelStreamEvent):
    """More encrypted reasoning."""

    def __init__(self, delta: ContentBlockDelta, redacted_content: bytes | None) -> None:
        self.update(reasoningRedactedContent=redacted_content, delta=delta, reasoning=True)


class ReasoningSignatureStreamEvent(ModelStreamEvent):
    """More of the reasoning's signature."""

    def __init__(self, delta: ContentBlockDelta, reasoning_signature: str | None) -> None:
        self.update(reasoning_signature=reasoning_signature, delta=delta, reasoning=True)


class ModelMessageEvent(TypedEvent):
    """The model's message has joined the history."""

    def __init__(self, message: Message) -> None:
        self["message"] = message


# Tool calls


class ToolStreamEvent(TypedEvent):
    """Something that a tool yielded before its result."""

    def __init__(self, tool_use: ToolUse, tool_stream_data: Any) -> None:
        self["type"] = "tool_stream"
        self["tool_stream_event"] = {"tool_use": tool_use, "data": tool_stream_data}

    @property
    def tool_use_id(self) -> str:
        return self["tool_stream_event"]["tool_use"]["toolUseId"]  # type: ignore[no-any-return]


class AgentAsToolStreamEvent(ToolStreamEvent):
    """An event of the agent behind the tool `agent_as_tool`."""

    def __init__(self, tool_use: ToolUse, tool_stream_data: Any, agent_as_tool: AgentTool) -> None:
        super().__init__(tool_use, tool_stream_data)
        self.agent_as_tool = agent_as_tool


class ToolCancelEvent(TypedEvent):
    """A call was cancelled before it ran."""

    def __init__(self, tool_use: ToolUse, message: str) -> None:
        self["tool_cancel_event"] = {"tool_use": tool_use, "message": message}

    @property
    def tool_use_id(self) -> str:
        return self["tool_cancel_event"]["tool_use"]["toolUseId"]  # type: ignore[no-any-return]

    @property
    def message(self) -> str:
        return self["tool_cancel_event"]["message"]  # type: ignore[no-any-return]


class ToolInterruptEvent(TypedEvent):
    """A call has paused on questions."""

    def __init__(self, tool_use: ToolUse, interrupts: list[Interrupt]) -> None:
        self["tool_interrupt_event"] = {"tool_use": tool_use, "interrupts": interrupts}

    @property
    def tool_use_id(self) -> str:
        return self["tool_interrupt_event"]["tool_use"]["toolUseId"]  # type: ignore[no-any-return]

    @property
    def interrupts(self) -> list[Interrupt]:
        return self["tool_interrupt_event"]["interrupts"]  # type: ignore[no-any-return]


class ToolResultMessageEvent(TypedEvent):
    """The results of a batch have joined the history."""

    def __init__(self, message: Any) -> None:
        self["message"] = message


# Graph and Swarm


class MultiAgentNodeStartEvent(TypedEvent):
    """A node begins; `node_type` is "agent" or "multiagent"."""

    def __init__(self, node_id: str, node_type: str) -> None:
        self.update(type="multiagent_node_start", node_id=node_id, node_type=node_type)


class MultiAgentNodeStreamEvent(TypedEvent):
    """An event from within a node."""

    def __init__(self, node_id: str, agent_event: dict[str, Any]) -> None:
        self.update(type="multiagent_node_stream", node_id=node_id, event=agent_event)


class MultiAgentNodeCancelEvent(TypedEvent):
    """A node was cancelled before it ran."""

    def __init__(self, node_id: str, message: str) -> None:
        self.update(type="multiagent_node_cancel", node_id=node_id, message=message)


class MultiAgentNodeInterruptEvent(TypedEvent):
    """A node has paused on questions."""

    def __init__(self, node_id: str, interrupts: list[Interrupt]) -> None:
        self.update(type="multiagent_node_interrupt", node_id=node_id, interrupts=interrupts)

    @property
    def interrupts(self) -> list[Interrupt]:
        return self["interrupts"]  # type: ignore[no-any-return]


class MultiAgentNodeStopEvent(TypedEvent):
    """A node has ended."""

    def __init__(self, node_id: str, node_result: NodeResult) -> None:
        self.update(type="multiagent_node_stop", node_id=node_id, node_result=node_result)


class MultiAgentHandoffEvent(TypedEvent):
    """Control passes from some nodes to others."""

    def __init__(self, from_node_ids: list[str], to_node_ids: list[str], message: str | None = None) -> None:
        self.update(type="multiagent_handoff", from_node_ids=from_node_ids, to_node_ids=to_node_ids)
        if message is not None:
            self["message"] = message


class MultiAgentResultEvent(TypedEvent):
    """The last event of a graph's or a swarm's stream."""

    def __init__(self, result: MultiAgentResult) -> None:
        self.update(type="multiagent_result", result=result)
