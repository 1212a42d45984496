"""Steps of a reply, in the form that a provider's `format_chunk` takes, and the stream events that they become.

A step is a dict of `chunk_type`, `data_type` and `data`. Subclasses override `format_chunk`, so the form is fixed.
"""

import json
import uuid
from typing import Any, cast

from ...types.event_loop import StopReason, Usage
from ...types.streaming import StreamEvent

Step = dict[str, Any]

TEXT, REASONING, TOOL = "text", "reasoning_content", "tool"

_STOP_REASONS: dict[str, StopReason] = {
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "model_length": "max_tokens",
    "max_output_tokens": "max_tokens",
    "content_filter": "content_filtered",
}


def field(value: Any, *path: str) -> Any:
    """Follow names through SDK objects and plain JSON alike. A missing one gives None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
    return value


def text_field(value: Any, *path: str) -> str:
    found = field(value, *path)
    return found if isinstance(found, str) else ""


def list_field(value: Any, *path: str) -> list[Any]:
    found = field(value, *path)
    return found if isinstance(found, list) else []


def step(chunk_type: str, data_type: str | None = None, data: Any = None) -> Step:
    return {"chunk_type": chunk_type, "data_type": data_type, "data": data}


class Blocks:
    """Collects steps, and opens and closes content blocks as the kind of content changes."""

    def __init__(self) -> None:
        self.current: str | None = None
        self._steps = [step("message_start")]

    def open(self, kind: str, data: Any = None) -> None:
        self.close()
        self.current = kind
        self._steps.append(step("content_start", kind, data))

    def add(self, kind: str, data: Any, data_type: str | None = None) -> None:
        if self.current != kind:
            self.open(kind)
        self._steps.append(step("content_delta", data_type or kind, data))

    def close(self) -> None:
        if self.current:
            self._steps.append(step("content_stop", self.current))
            self.current = None

    def take(self) -> list[Step]:
        steps, self._steps = self._steps, []
        return steps


def stop_step(finish_reason: str | None, called_tools: bool) -> Step:
    # Many servers say "stop" after tool calls. A reply that was cut short keeps its reason, so its calls do not run.
    if called_tools and finish_reason not in _STOP_REASONS:
        finish_reason = "tool_calls"
    return step("message_stop", data=finish_reason)


def new_call_id() -> str:
    return f"call_{uuid.uuid4().hex[:24]}"


def arguments_of(call: Any) -> Any:
    """Give the arguments of a call, or of a piece of one, as text. Text stays as it came, valid JSON or not."""
    arguments = field(call, "function", "arguments")
    if isinstance(arguments, (dict, list, int, float)):
        return json.dumps(arguments, ensure_ascii=False)
    return arguments or ""


def to_event(item: Step) -> StreamEvent:
    data = item.get("data")
    match item["chunk_type"]:
        case "content_delta":
            return {"contentBlockDelta": {"delta": _delta(item.get("data_type"), data)}}
        case "message_start":
            return {"messageStart": {"role": "assistant"}}
        case "content_start" if item.get("data_type") == TOOL:
            return {"contentBlockStart": {"start": {"toolUse": _call_start(data)}}}
        case "content_start":
            return {"contentBlockStart": {"start": {}}}
        case "content_stop":
            return {"contentBlockStop": {}}
        case "message_stop":
            return {"messageStop": {"stopReason": _STOP_REASONS.get(str(data), "end_turn")}}
        case "metadata":
            return {"metadata": {"usage": _usage(data), "metrics": {"latencyMs": item.get("latency_ms", 0)}}}
    raise RuntimeError(f"chunk_type=<{item['chunk_type']}> | unknown type")


def _call_start(call: Any) -> Any:
    start = {"toolUseId": field(call, "id"), "name": field(call, "function", "name")}
    if signature := text_field(call, "extra_content", "google", "thought_signature"):
        start["reasoningSignature"] = signature
    return start


def _delta(data_type: str | None, data: Any) -> Any:
    if data_type == TOOL:
        return {"toolUse": {"input": data if isinstance(data, str) else arguments_of(data)}}
    if data_type == REASONING:
        return {"reasoningContent": {"text": data}}
    return {data_type or TEXT: data}


def _usage(counts: Any) -> Usage:
    read, written = field(counts, "prompt_tokens") or 0, field(counts, "completion_tokens") or 0
    usage = {
        "inputTokens": read,
        "outputTokens": written,
        "totalTokens": field(counts, "total_tokens") or read + written,
    }
    details = field(counts, "prompt_tokens_details") or field(counts, "prompt_token_details")  # The second is Writer's.
    cached = (
        ("cacheReadInputTokens", field(details, "cached_tokens")),
        ("cacheWriteInputTokens", field(counts, "cache_creation_input_tokens")),  # LiteLLM's.
        ("cacheWriteInputTokens", field(details, "cache_write_tokens")),
    )
    return cast(Usage, usage | {name: count for name, count in cached if isinstance(count, int)})
