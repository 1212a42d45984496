"""Bedrock's responses as the chunks of `Model.stream`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from botocore.exceptions import ClientError

from ...types.exceptions import ContextWindowOverflowException, ModelNetworkException
from .errors import says
from .guardrails import redactions, was_blocked

Chunk = dict[str, Any]


def whole_response_chunks(response: Mapping[str, Any]) -> Iterator[Chunk]:
    """Tell the response of a plain Converse call as ConverseStream would have."""
    message = response["output"]["message"]
    yield {"messageStart": {"role": message["role"]}}
    for block in message["content"]:
        if call := block.get("toolUse"):
            yield {"contentBlockStart": {"start": {"toolUse": {key: call[key] for key in ("toolUseId", "name")}}}}
        yield from ({"contentBlockDelta": {"delta": delta}} for delta in _deltas(block))
        yield {"contentBlockStop": {}}
    extra = response.get("additionalModelResponseFields")
    yield {"messageStop": {"stopReason": response["stopReason"], "additionalModelResponseFields": extra}}
    if metadata := {key: response[key] for key in ("usage", "metrics", "trace") if key in response}:
        yield {"metadata": metadata}


def _deltas(block: Mapping[str, Any]) -> list[dict[str, Any]]:
    match block:
        case {"text": text}:
            return [{"text": text}]
        case {"toolUse": call}:
            return [{"toolUse": {"input": json.dumps(call["input"])}}]
        case {"reasoningContent": reasoning}:
            parts = {**reasoning.get("reasoningText", {}), **reasoning}
            return [{"reasoningContent": {k: parts[k]}} for k in ("text", "signature", "redactedContent") if k in parts]
        case {"citationsContent": passage}:
            text = [{"text": "".join(part["text"] for part in passage["content"])}] if "content" in passage else []
            return [*text, *({"citation": citation} for citation in passage.get("citations", ()))]
    return []


def ended_by_content_filter(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Turn the error with which a content filter cuts a stream into a stop that keeps the text so far."""
    last: Chunk = {}
    try:
        for last in chunks:
            yield last
    except ClientError as error:
        if not says(error, "ValidationException", "Output blocked by content filtering policy"):
            raise
        # A block that is not closed is dropped, which is right for half a tool call or half a thought.
        if not {"text", "citation"}.isdisjoint(last.get("contentBlockDelta", {}).get("delta", ())):
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "content_filtered"}}


def failing_if_unusable(chunks: Iterable[Chunk], *, must_stop: bool) -> Iterator[Chunk]:
    """Raise after a response that came with the status of a success and is none. Its usage is yielded first."""
    stop_reason = None
    has_content = False
    chunk: Chunk = {}
    for chunk in chunks:
        if "contentBlockDelta" in chunk:
            has_content = True
        elif "messageStop" in chunk:
            stop_reason = chunk["messageStop"].get("stopReason", "")
        yield chunk
    # Some gateways leave out the closing events, so a response that ends with a whole block is taken as it is.
    if stop_reason is None and must_stop and "contentBlockStop" not in chunk:
        raise ModelNetworkException("Bedrock's stream ended before the message did, so the answer is incomplete.")
    if stop_reason in ("malformed_model_output", "malformed_tool_use"):
        raise RuntimeError(f"The model wrote something that Bedrock could not read ({stop_reason}). Ask it again.")
    if stop_reason == "model_context_window_exceeded" and not has_content:
        raise ContextWindowOverflowException("The conversation leaves no room in the context window for an answer.")


def with_redactions(chunks: Iterable[Chunk], config: Mapping[str, Any], *, early: bool) -> Iterator[Chunk]:
    """Add the redactions if a guardrail blocked: last, or if `early`, ahead of the metadata that tells of it."""
    stop_reason = trace = None
    done = False
    for chunk in chunks:
        if "messageStop" in chunk:
            stop_reason = chunk["messageStop"].get("stopReason")
        elif "metadata" in chunk:
            trace = chunk["metadata"].get("trace", {}).get("guardrail") or trace
            if early and not done and was_blocked(trace, stop_reason):
                done = True
                yield from redactions(config)
        yield chunk
    if not done and was_blocked(trace, stop_reason):
        yield from redactions(config)


def tagged_as_claude(chunks: Iterable[Chunk], model_id: str) -> Iterator[Chunk]:
    """Note where sealed reasoning comes from, so that it is never sent to a vendor who would refuse it."""
    for chunk in chunks:
        event = chunk["contentBlockDelta"] if "contentBlockDelta" in chunk else None  # noqa: SIM401
        reasoning = event and event["delta"].get("reasoningContent")
        if event and reasoning and (reasoning.get("signature") or reasoning.get("redactedContent")):
            tagged = {**reasoning, "providerData": {"provider": "anthropic", "modelId": model_id, "data": {}}}
            yield {"contentBlockDelta": {**event, "delta": {"reasoningContent": tagged}}}
        else:
            yield chunk
