"""One model call outside the agent loop: for summaries, structured output and other side questions."""

import threading
import time
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from ..types import _events
from ..types.content import Messages
from ..types.event_loop import Usage
from ..types.events import ModelStopReason, TypedEvent
from ..types.streaming import StreamEvent
from ..types.tools import ToolSpec
from ._assembly import MessageAssembler, no_usage
from ._outgoing import adapt_messages, outgoing_message

if TYPE_CHECKING:
    from .model import Model

_EVENT_BY_KEY: dict[str, type[_events.ModelStreamEvent]] = {
    "data": _events.TextStreamEvent,
    "current_tool_use": _events.ToolUseStreamEvent,
    "citation": _events.CitationStreamEvent,
    "reasoningText": _events.ReasoningTextStreamEvent,
    "reasoning_signature": _events.ReasoningSignatureStreamEvent,
    "reasoningRedactedContent": _events.ReasoningRedactedContentStreamEvent,
}
_ALWAYS_PASSED = ("tool_choice", "system_prompt_content", "invocation_state", "model_state", "agent_metadata")


async def process_stream(
    chunks: AsyncIterable[StreamEvent],
    start_time: float | None = None,
    cancel_signal: threading.Event | None = None,
    on_usage: Callable[[Usage], None] | None = None,
) -> AsyncGenerator[TypedEvent, None]:
    """Yield each chunk as an event, after a delta also what it means, and last a `ModelStopReason`.

    `on_usage` is called once with what the call cost, also if the stream fails after reporting that.
    """
    assembler = MessageAssembler(start_time)
    is_cancelled = cancel_signal.is_set if cancel_signal else lambda: False
    cut_short: bool | None = None  # Stays None if the stream fails.
    try:
        async for chunk in chunks:
            if is_cancelled():
                cut_short = True
                break
            meaning = assembler.feed(chunk)
            yield _events.ModelStreamChunkEvent(chunk)
            if "contentBlockDelta" in chunk:
                yield delta_event(meaning or {})
        else:
            cut_short = is_cancelled() and not assembler.stopped
    finally:
        if on_usage and (assembler.usage or cut_short is not None):
            on_usage(assembler.usage or no_usage())
        if isinstance(chunks, AsyncGenerator):
            await chunks.aclose()
    yield assembler.cancelled() if cut_short else assembler.finish()


async def stream_model(
    model: "Model",
    messages: Messages,
    tool_specs: list[ToolSpec] | None = None,
    system_prompt: str | None = None,
    *,
    cancel_signal: threading.Event | None = None,
    on_usage: Callable[[Usage], None] | None = None,
    **options: Any,
) -> AsyncGenerator[TypedEvent, None]:
    """Send stored messages to a model as the loop would. `options` are keywords of `Model.stream`."""
    if cancel_signal and cancel_signal.is_set():
        yield MessageAssembler().cancelled()
        return
    request, trailing = adapt_messages([outgoing_message(message) for message in messages], model)
    options["dynamic_trailing_blocks"] = max(trailing, options.get("dynamic_trailing_blocks", 0))
    keywords: dict[str, Any] = dict.fromkeys(_ALWAYS_PASSED) | {
        name: value for name, value in options.items() if value or name in _ALWAYS_PASSED
    }
    started = time.time()
    chunks = model.stream(request, tool_specs or None, system_prompt, cancel_signal=cancel_signal, **keywords)
    async with aclosing(process_stream(chunks, started, cancel_signal, on_usage)) as events:
        async for event in events:
            yield event


async def ask_model(
    model: "Model",
    messages: Messages,
    tool_specs: list[ToolSpec] | None = None,
    system_prompt: str | None = None,
    **options: Any,
) -> ModelStopReason:
    """Like `stream_model`, for a caller that wants only the outcome."""
    events = stream_model(model, messages, tool_specs, system_prompt, **options)
    return [event async for event in events if isinstance(event, ModelStopReason)][0]


def delta_event(meaning: dict[str, Any]) -> _events.ModelStreamEvent:
    """Wrap what `MessageAssembler.feed` made of a delta in the event class for its kind."""
    kind = next((_EVENT_BY_KEY[key] for key in meaning if key in _EVENT_BY_KEY), _events.ModelStreamEvent)
    event = kind.__new__(kind)  # The assembler has already laid out the keys.
    event.update(meaning)
    return event
