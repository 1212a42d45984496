"""Builds one message from a model's chunks. Every streamed token passes through `MessageAssembler.feed`."""

import json
import logging
import math
import time
from typing import TYPE_CHECKING, Any, cast

from .._base.codec import copy_tree
from ..types.content import ContentBlock, Message, Role
from ..types.event_loop import Metrics, StopReason, Usage
from ..types.events import ModelStopReason

if TYPE_CHECKING:
    from ..types.streaming import StreamEvent

logger = logging.getLogger(__name__)


class MessageAssembler:
    """Collects deltas into blocks. A block joins the message when it is closed; one left open is dropped.

    Attributes:
        malformed_inputs: Content indexes of the tool calls whose arguments were not a JSON object. Their input is
            `{}`, and they must not run.
        usage: What the model reported, once it has.
        stopped: Whether the model has ended its message.
        user_redaction: What a guardrail wants in place of the user's last message.
    """

    def __init__(self, start_time: float | None = None) -> None:
        """Start an empty message. `start_time` is the `time.time()` of the request."""
        self.malformed_inputs: list[int] = []
        self.usage: Usage | None = None
        self.stopped = False
        self.user_redaction: str | None = None
        self._start_time = start_time
        self._first_byte_time: float | None = None
        self._metrics: Metrics = {"latencyMs": 0, "timeToFirstByteMs": 0}
        self._stop_reason: StopReason = "end_turn"
        self._role: Role = "assistant"
        self._content: list[Any] = []
        self._replacement: str | None = None
        # Some providers interleave kinds within one block, so each kind has a buffer of its own.
        self._text: list[str] = []
        self._citations: list[Any] = []
        self._call: dict[str, Any] = {}
        self._reasoning: Reasoning | None = None

    def feed(self, chunk: "StreamEvent") -> dict[str, Any] | None:
        """Take the next chunk. For a delta of a known kind, return a new dict with the data of its event."""
        if "contentBlockDelta" not in chunk:
            self._control(chunk)
            return None
        if self._first_byte_time is None:
            self._first_byte_time = time.time()
        delta = chunk["contentBlockDelta"]["delta"]
        if "toolUse" in delta:
            self._extend_call(delta["toolUse"])
            return {"type": "tool_use_stream", "delta": delta, "current_tool_use": self._call}
        if "text" in delta:
            text = delta["text"]
            self._text.append(text)
            return {"data": text, "delta": delta}
        if "citation" in delta:
            self._citations.append(delta["citation"])
            return {"citation": delta["citation"], "delta": delta}
        if "reasoningContent" in delta:
            self._reasoning = self._reasoning or Reasoning(self._content)
            shown = self._reasoning.extend(delta["reasoningContent"])
            return shown and {**shown, "delta": delta, "reasoning": True}
        return None

    def finish(self) -> ModelStopReason:
        """Give the event that ends the call, with the whole message."""
        if self._replacement is None:
            reason = self._stop_reason if self.stopped else true_stop_reason("end_turn", self._content)
            return self._outcome(reason, {"role": self._role, "content": self._content})
        return self._outcome(self._stop_reason, {"role": self._role, "content": [{"text": self._replacement}]})

    def cancelled(self) -> ModelStopReason:
        """Give the event that ends a call cut short. It drops what was written and keeps what that cost."""
        return self._outcome("cancelled", {"role": "assistant", "content": [{"text": "Cancelled by user"}]})

    def _outcome(self, stop_reason: StopReason, message: Message) -> ModelStopReason:
        return ModelStopReason(stop_reason, message, self.usage or no_usage(), self._metrics)

    def _control(self, chunk: "StreamEvent") -> None:
        if "contentBlockStop" in chunk:
            self._close_block()
        elif "contentBlockStart" in chunk:
            self._open_block(chunk["contentBlockStart"]["start"].get("toolUse"))
        elif "messageStart" in chunk:
            self._role = chunk["messageStart"]["role"]
        elif "messageStop" in chunk:
            self._stop(chunk["messageStop"]["stopReason"])
        elif "redactContent" in chunk:
            self._redact(chunk["redactContent"])
        if "metadata" in chunk:
            self._measure(chunk["metadata"])

    def _open_block(self, call: Any) -> None:
        if self._first_byte_time is None:
            self._first_byte_time = time.time()
        self._call = opened_call(call)

    def _extend_call(self, piece: Any) -> None:
        call = self._call
        # With the dict's reference gone, CPython grows the string in place: long arguments stay linear.
        arguments, call["input"] = call.get("input", ""), ""
        arguments += piece.get("input") or ""
        call["input"] = arguments
        if "toolUseId" in piece:
            call.setdefault("toolUseId", piece["toolUseId"])
        if "name" in piece:
            call.setdefault("name", piece["name"])

    def _close_block(self) -> None:
        if self._call:
            self._close_call()
        if text := "".join(self._text):
            block: ContentBlock = {"text": text}
            if self._citations:
                block, self._citations = {"citationsContent": {"citations": self._citations, "content": [block]}}, []
            self._content.append(block)
        self._text.clear()
        if self._reasoning:
            self._reasoning.close()
            self._reasoning = None

    def _close_call(self) -> None:
        call, self._call = self._call, {}
        if not (call.get("toolUseId") and call.get("name")):
            logger.warning("incomplete tool use from the model: dropped a call with no id or no name")
            return
        arguments = parse_object(call["input"])
        if arguments is None:
            logger.warning("the arguments for tool %r are not a JSON object: %.200s", call["name"], call["input"])
            if self._replacement is None:
                self.malformed_inputs.append(len(self._content))
            arguments = {}
        self._content.append({"toolUse": {**call, "input": arguments}})
        # Events already handed out hold `call`. They show the final input, but cannot change the message's.
        call["input"] = copy_tree(arguments)

    def _stop(self, reason: StopReason) -> None:
        self._stop_reason = true_stop_reason(reason, self._content) if self._replacement is None else reason
        self.stopped = True

    def _redact(self, texts: Any) -> None:
        if texts.get("redactUserContentMessage") is not None:
            self.user_redaction = texts["redactUserContentMessage"]
        if texts.get("redactAssistantContentMessage") is not None:
            self._replacement = texts["redactAssistantContentMessage"]
            self.malformed_inputs.clear()

    def _measure(self, metadata: Any) -> None:
        waited = self._first_byte_time - self._start_time if self._start_time and self._first_byte_time else 0
        self.usage, self._metrics = measurements(metadata, int(waited * 1000))


class Reasoning:
    """The reasoning within one block: any number of signed thoughts, and one encrypted part."""

    def __init__(self, content: list[Any]) -> None:
        self._content = content
        self.words: list[str] = []
        self.signature: str | None = None
        self.encrypted = b""
        self.origins: dict[str, Any] = {}

    def extend(self, piece: Any) -> dict[str, Any] | None:
        if self.signature is not None and ("text" in piece or "redactedContent" in piece):
            self._end_thought()  # A signature covers only what came before it.
        if piece.get("providerData"):
            self.origins["encrypted" if "redactedContent" in piece else "thought"] = piece["providerData"]
        if "text" in piece:
            self.words.append(piece["text"] or "")
            return {"reasoningText": piece["text"]}
        if "signature" in piece:
            self.signature = (self.signature or "") + (piece["signature"] or "")
            return {"reasoning_signature": piece["signature"]}
        if piece.get("redactedContent"):
            self.encrypted += piece["redactedContent"]
            return {"reasoningRedactedContent": piece["redactedContent"]}
        return None

    def close(self) -> None:
        self._end_thought()
        if self.encrypted:
            self._emit({"redactedContent": self.encrypted}, "encrypted")

    def _end_thought(self) -> None:
        thought = {"text": "".join(self.words)}
        if self.signature is not None:
            thought["signature"] = self.signature
        self._emit({} if thought == {"text": ""} else {"reasoningText": thought}, "thought")
        self.words, self.signature = [], None

    def _emit(self, body: dict[str, Any], part: str) -> None:
        if part in self.origins:
            body["providerData"] = self.origins.pop(part)
        if body:
            self._content.append({"reasoningContent": body})


def opened_call(start: Any) -> dict[str, Any]:
    """Give the call that a block's `toolUse` start announces, with no arguments yet; `{}` for no start."""
    if not start:
        return {}
    signed = {"reasoningSignature": start["reasoningSignature"]} if "reasoningSignature" in start else {}
    return {"toolUseId": start["toolUseId"], "name": start["name"], "input": "", **signed}


def true_stop_reason(reported: StopReason, content: list[Any]) -> StopReason:
    """Some models say "end_turn" after asking for tools, which would leave the calls unanswered."""
    return "tool_use" if reported == "end_turn" and any("toolUse" in block for block in content) else reported


def measurements(metadata: Any, first_byte_ms: int | None) -> tuple[Usage, Metrics]:
    """Read a `metadata` chunk. What it leaves out counts as zero."""
    metrics = {"latencyMs": 0, **metadata.get("metrics", {})}
    if first_byte_ms:
        metrics["timeToFirstByteMs"] = first_byte_ms
    return cast(Usage, no_usage() | metadata.get("usage", {})), cast(Metrics, metrics)


def no_usage() -> Usage:
    return {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}


def parse_object(text: str) -> dict[str, Any] | None:
    """Read a JSON object. No text at all is an empty one, and anything else gives None."""
    if not text or text.isspace():
        return {}
    try:
        value = _strict_json(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _finite(text: str) -> float:
    """JSON has no NaN or infinity, and they would slip under any check of an amount."""
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


_strict_json = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode
