"""Gemini's streamed responses as steps, and those as stream events."""

import base64
import json
import secrets
from typing import Any

from ...types.event_loop import StopReason, Usage
from ...types.streaming import StreamEvent
from .._chat.errors import ReplyError
from .._chat.steps import REASONING, TEXT, TOOL, Blocks, Step, field, step, to_event

PROVIDER = "google"

_LOST_CALL = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")
_FILTERS = ("BLOCKLIST", "SPII", "RECITATION", "PROHIBITED_CONTENT")
_CUT_SHORT: dict[str, StopReason] = {
    **dict.fromkeys([*_FILTERS, "IMAGE_SAFETY", "IMAGE_RECITATION", "IMAGE_PROHIBITED_CONTENT"], "content_filtered"),
    "SAFETY": "guardrail_intervened",
    "MAX_TOKENS": "max_tokens",
}


class Reader:
    """Gemini sends parts with no block boundaries, so a block lasts until the kind of part changes."""

    def __init__(self, model_id: str) -> None:
        self._model_id = model_id
        self._blocks = Blocks()
        self._late_signatures: list[bytes] = []
        self._cut_short: StopReason | None = None
        self._finish_reason = ""
        self._has_text = False
        self._called_tools = False
        self._counts: Any = None

    def start(self) -> list[Step]:
        return self._blocks.take()

    def feed(self, chunk: Any) -> list[Step]:
        self._counts = chunk.usage_metadata or self._counts
        if blocked := field(chunk, "prompt_feedback", "block_reason"):
            self._cut_short = _CUT_SHORT.get(blocked, "content_filtered")
        for candidate in (chunk.candidates or ())[:1]:
            for part in field(candidate, "content", "parts") or ():
                self._read(part)
            self._cut_short = _CUT_SHORT.get(candidate.finish_reason, self._cut_short)
            if candidate.finish_reason:
                self._finish_reason = getattr(candidate.finish_reason, "value", candidate.finish_reason)
        return self._blocks.take()

    def finish(self) -> list[Step]:
        self._raise_if_failed()
        for signature in self._late_signatures:
            self._blocks.close()
            self._sign(signature)
        self._blocks.close()
        reason = self._cut_short or ("tool_use" if self._called_tools else "end_turn")
        metadata = [step("metadata", data=self._counts)] if self._counts else []
        return [*self._blocks.take(), step("message_stop", data=reason), *metadata]

    def _raise_if_failed(self) -> None:
        """Gemini reports most failures as a reply with a finish reason of their own and no content."""
        if self._finish_reason in _LOST_CALL and not self._called_tools:
            raise ReplyError(f"Gemini tried to call a tool and failed: {self._finish_reason}. Ask again.")
        has_outcome = self._has_text or self._called_tools or self._cut_short
        if not has_outcome and self._finish_reason not in ("", "STOP"):
            raise ReplyError(f"Gemini gave no answer, with the finish reason {self._finish_reason}.")

    def _read(self, part: Any) -> None:
        if part.function_call:
            self._called_tools = True
            self._blocks.open(TOOL, part)
            self._blocks.add(TOOL, json.dumps(part.function_call.args or {}))
            self._blocks.close()
            return
        if part.text:
            self._has_text = self._has_text or not part.thought
            self._blocks.add(REASONING if part.thought else TEXT, part.text)
        if part.thought_signature and self._blocks.current == TEXT:
            self._late_signatures.append(part.thought_signature)  # A block for it here would split the answer.
        elif part.thought_signature:
            self._sign(part.thought_signature)

    def _sign(self, signature: bytes) -> None:
        origin = {"provider": PROVIDER, "modelId": self._model_id, "data": {}}
        self._blocks.add(REASONING, {"signature": _as_text(signature), "providerData": origin}, "reasoningContent")


def stream_event(item: Step) -> StreamEvent:
    match item:
        case {"chunk_type": "content_start", "data_type": kind, "data": part} if kind == TOOL:
            call = part.function_call
            start: Any = {"toolUseId": call.id or f"tooluse_{secrets.token_urlsafe(16)}", "name": call.name}
            if part.thought_signature:
                start["reasoningSignature"] = _as_text(part.thought_signature)
            return {"contentBlockStart": {"start": {"toolUse": start}}}
        case {"chunk_type": "message_stop", "data": reason}:
            return {"messageStop": {"stopReason": reason}}
        case {"chunk_type": "metadata", "data": counts}:
            return {"metadata": {"usage": _usage(counts), "metrics": {"latencyMs": 0}}}
    return to_event(item)


def _usage(counts: Any) -> Usage:
    """Thoughts are billed as output, and what built-in tools fetched as input."""
    read = (counts.prompt_token_count or 0) + (counts.tool_use_prompt_token_count or 0)
    if counts.candidates_token_count is None:
        written = max(0, (counts.total_token_count or 0) - read)
    else:
        written = counts.candidates_token_count + (counts.thoughts_token_count or 0)
    usage = Usage(inputTokens=read, outputTokens=written, totalTokens=counts.total_token_count or read + written)
    if counts.cached_content_token_count:
        usage["cacheReadInputTokens"] = counts.cached_content_token_count
    return usage


def _as_text(signature: bytes) -> str:
    return base64.b64encode(signature).decode()
