"""The events of the Messages API as stream events."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from ...types.event_loop import Usage
from ...types.streaming import StreamEvent
from .._chat.content import Json
from .content import PROVIDER

# For each kind of citation: our name for its location, and the API's word for the unit of its range.
_RANGES = {
    "char_location": ("documentChar", "char_index"),
    "page_location": ("documentPage", "page_number"),
    "content_block_location": ("documentChunk", "block_index"),
    "search_result_location": ("searchResultLocation", "block_index"),
}
COUNTERS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def stream_event(event: Json, model_id: str) -> StreamEvent:
    match event["type"]:
        case "content_block_delta":
            delta = _delta(event["delta"], model_id)
            return {"contentBlockDelta": {"contentBlockIndex": event["index"], "delta": delta}}
        case "content_block_start":
            block, start = event["content_block"], dict[str, Any]()
            if block["type"] == "tool_use":
                start["toolUse"] = {"toolUseId": block["id"], "name": block["name"]}
            return {"contentBlockStart": {"contentBlockIndex": event["index"], "start": start}}  # type: ignore[typeddict-item]
        case "content_block_stop":
            return {"contentBlockStop": {"contentBlockIndex": event["index"]}}
        case "message_start":
            return {"messageStart": {"role": "assistant"}}
        case "message_stop":
            return {"messageStop": {"stopReason": event["message"]["stop_reason"]}}
        case "metadata":
            return {"metadata": {"usage": usage_of(event["usage"]), "metrics": {"latencyMs": 0}}}
    raise RuntimeError(f"chunk_type=<{event['type']}> | unknown type")


def add_counts(reports: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    return {name: sum(report.get(name) or 0 for report in reports) for name in COUNTERS}


def usage_of(counts: Mapping[str, Any]) -> Usage:
    """Anthropic's input count leaves out the cached tokens, so the total adds them."""
    read, written, cache_read, cache_written = numbers = add_counts([counts]).values()
    usage = Usage(inputTokens=read, outputTokens=written, totalTokens=sum(numbers))
    if cache_read:
        usage["cacheReadInputTokens"] = cache_read
    if cache_written:
        usage["cacheWriteInputTokens"] = cache_written
    return usage


def _delta(delta: Json, model_id: str) -> Any:
    match delta["type"]:
        case "text_delta":
            return {"text": delta["text"]}
        case "input_json_delta":
            return {"toolUse": {"input": delta["partial_json"]}}
        case "thinking_delta":
            return {"reasoningContent": {"text": delta["thinking"]}}
        case "signature_delta":
            return _sealed({"signature": delta["signature"]}, model_id)
        case "redacted_thinking":  # A whole block, which the reader passes on as its own delta.
            return _sealed({"redactedContent": base64.b64decode(delta["data"])}, model_id)
        case "citations_delta":
            return {"citation": _citation(delta["citation"])}
    raise RuntimeError(f"chunk_type=<content_block_delta>, delta=<{delta['type']}> | unknown type")


def _sealed(reasoning: Json, model_id: str) -> Json:
    return {"reasoningContent": {**reasoning, "providerData": {"provider": PROVIDER, "modelId": model_id, "data": {}}}}


def _citation(cited: Json) -> Json:
    fields = {
        "title": cited.get("title") or cited.get("document_title"),
        "sourceContent": cited.get("cited_text") and [{"text": cited["cited_text"]}],
        "location": _location(cited),
    }
    return {name: value for name, value in fields.items() if value}


def _location(cited: Json) -> Json | None:
    kind = cited.get("type")
    if kind == "web_search_result_location":
        return {"web": {"url": cited["url"], "domain": urlsplit(cited["url"]).hostname or ""}}
    if kind not in _RANGES:
        return None
    name, unit = _RANGES[kind]
    span = {"start": cited.get(f"start_{unit}"), "end": cited.get(f"end_{unit}")}
    if kind == "search_result_location":
        return {name: {"searchResultIndex": cited.get("search_result_index"), **span}}
    return {name: {"documentIndex": cited.get("document_index"), **span}}
