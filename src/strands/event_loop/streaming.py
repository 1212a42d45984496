"""Call a model outside an agent, or build a message from a provider's chunks.

`stream_messages` and `process_stream` do the whole job. The `handle_*` functions are its single steps, on a state
dict with the keys `message`, `content`, `text`, `reasoningText`, `citationsContent` and `current_tool_use`.
"""

import threading
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from typing import TYPE_CHECKING, Any

from .._base.warn import warn_caller
from ..models import _assembly, _calls
from ..models._assembly_state import DictBackedAssembler
from ..models._outgoing import without_blank_text
from ..types._events import ModelStreamEvent
from ..types.content import Message, Messages, SystemContentBlock
from ..types.event_loop import Metrics, StopReason, Usage
from ..types.events import TypedEvent
from ..types.streaming import (
    ContentBlockDeltaEvent,
    ContentBlockStartEvent,
    MessageStartEvent,
    MessageStopEvent,
    MetadataEvent,
    RedactContentEvent,
    StreamEvent,
)
from ..types.tools import ToolSpec

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..agent.agent_metadata import AgentMetadata
    from ..models.model import Model
    from ..types._invocation_context import InvocationContext


def stream_messages(
    model: "Model",
    system_prompt: str | None,
    messages: Messages,
    tool_specs: list[ToolSpec],
    *,
    tool_choice: Any | None = None,
    system_prompt_content: list[SystemContentBlock] | None = None,
    invocation_state: dict[str, Any] | None = None,
    model_state: dict[str, Any] | None = None,
    dynamic_trailing_blocks: int = 0,
    cancel_signal: threading.Event | None = None,
    agent_metadata: "AgentMetadata | None" = None,
    structured_output_model: "type[BaseModel] | None" = None,
    invocation_context: "InvocationContext | None" = None,
    **kwargs: Any,
) -> AsyncGenerator[TypedEvent, None]:
    """Send a history to a model as an agent would, and yield the events of `process_stream`.

    Args:
        model: Called once, with no hooks or retries.
        system_prompt: The system prompt as text.
        messages: The conversation so far.
        tool_specs: The tools that the model may call.
        tool_choice: Whether the model has to call a tool, and which.
        system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
        invocation_state: What the caller shares with hooks and tools. It is not meant for the model.
        model_state: A dict for the provider's own use, which is saved with the session.
        dynamic_trailing_blocks: How many blocks at the end of the latest user message differ from call to call, and so
            must stay behind any cache point.
        cancel_signal: Set when the caller no longer wants the answer.
        agent_metadata: Names the calling agent's session, for providers that cache by key.
        structured_output_model: A schema for the reply. Only providers that can enforce one are given it.
        invocation_context: Where the call's tokens are counted.
        **kwargs: Accepted, and not used.
    """
    return _calls.stream_model(
        model,
        messages,
        tool_specs,
        system_prompt,
        on_usage=_charging(invocation_context, model),
        agent_metadata=agent_metadata,
        cancel_signal=cancel_signal,
        dynamic_trailing_blocks=dynamic_trailing_blocks,
        invocation_state=invocation_state,
        model_state=model_state,
        structured_output_model=structured_output_model,
        system_prompt_content=system_prompt_content,
        tool_choice=tool_choice,
    )


def process_stream(
    chunks: AsyncIterable[StreamEvent],
    start_time: float | None = None,
    cancel_signal: threading.Event | None = None,
    invocation_context: "InvocationContext | None" = None,
    model_key: tuple[str | None, str | None] = (None, None),
) -> AsyncGenerator[TypedEvent, None]:
    """Yield an event for each chunk, another for each delta, and last `{"stop": (reason, message, usage, metrics)}`.

    Args:
        chunks: What a model's `stream` yields.
        start_time: When the request was sent, from which the time to the first byte is measured.
        cancel_signal: Set when the caller no longer wants the answer.
        invocation_context: Where the call's tokens are counted.
        model_key: The provider and the model id under which the tokens are counted.
    """
    on_usage = _charging(invocation_context, _NamedModel(*model_key))
    return _calls.process_stream(chunks, start_time, cancel_signal, on_usage)


def handle_message_start(event: MessageStartEvent, message: Message) -> Message:
    """Give the message the role that the reply announces, and return it.

    Args:
        event: The value of a `messageStart` chunk.
        message: The reply that is being built. It is changed in place.
    """
    message["role"] = event["role"]
    return message


def handle_content_block_start(event: ContentBlockStartEvent) -> dict[str, Any]:
    """Give the next value of the state's `current_tool_use`.

    Args:
        event: The value of a `contentBlockStart` chunk.
    """
    return _assembly.opened_call(event["start"].get("toolUse"))


def handle_content_block_delta(
    event: ContentBlockDeltaEvent, state: dict[str, Any]
) -> tuple[dict[str, Any], ModelStreamEvent]:
    """Add a delta to the state, and give the state and the event that callers are shown.

    Args:
        event: The value of a `contentBlockDelta` chunk.
        state: What has been gathered of the reply so far. It is changed in place.
    """
    return state, _calls.delta_event(DictBackedAssembler(state).feed({"contentBlockDelta": event}) or {})


def handle_content_block_stop(state: dict[str, Any]) -> dict[str, Any]:
    """Move what the deltas have gathered into the state's `content`.

    Args:
        state: What has been gathered of the reply so far. It is changed in place.
    """
    DictBackedAssembler(state).feed({"contentBlockStop": {}})
    return state


def handle_message_stop(event: MessageStopEvent, content: list[dict[str, Any]]) -> StopReason:
    """Give the stop reason, corrected if the reply asks for tools and the provider did not say so.

    Args:
        event: The value of a `messageStop` chunk.
        content: The finished blocks of the reply.
    """
    return _assembly.true_stop_reason(event["stopReason"], content)


def handle_redact_content(event: RedactContentEvent, state: dict[str, Any]) -> None:
    """Replace the reply's content, if a guardrail has sent a text for it.

    Args:
        event: The value of a `redactContent` chunk.
        state: What has been gathered of the reply so far. It is changed in place.
    """
    if (replacement := event.get("redactAssistantContentMessage")) is not None:
        state["message"]["content"] = [{"text": replacement}]


def extract_usage_metrics(event: MetadataEvent, time_to_first_byte_ms: int | None = None) -> tuple[Usage, Metrics]:
    """Give the token counts and the timings of a call.

    Args:
        event: The value of a `metadata` chunk.
        time_to_first_byte_ms: Your own measurement, which is added to the timings.
    """
    return _assembly.measurements(event, time_to_first_byte_ms)


def remove_blank_messages_content_text(messages: Messages) -> Messages:
    """Drop or fill the assistant's blank text, in place. Deprecated.

    Args:
        messages: The history, which is changed and also returned.
    """
    warn_caller(
        "remove_blank_messages_content_text is deprecated: stream_messages does this itself.", DeprecationWarning
    )
    for message in messages:
        if message["role"] == "assistant" and "content" in message:
            message["content"][:] = without_blank_text(message["content"])
    return messages


class _NamedModel:
    """As much of a model as it takes to label its usage."""

    def __init__(self, provider: str | None, model_id: str | None) -> None:
        self._provider_name = provider
        self._model_id = model_id

    def get_config(self) -> dict[str, str | None]:
        return {"model_id": self._model_id, "endpoint_name": self._model_id}


def _charging(context: "InvocationContext | None", model: object) -> Callable[[Usage], None] | None:
    return None if context is None else lambda usage: context.record_usage(usage, model)
