"""What the server says in the Realtime protocol, as events."""

import logging
from collections.abc import Iterator
from typing import Any, cast

from ....types.tools import ToolUse
from ...types import events
from ...types.events import BidiOutputEvent, TokenDetails
from .._content import Json, parse_arguments
from ..model import ConnectionTimeoutError
from ._requests import DEFAULT_SAMPLE_RATE

logger = logging.getLogger(__name__)

Events = Iterator[BidiOutputEvent]

_HEARD = "conversation.item.input_audio_transcription."
_TOKEN_KINDS = {f"{kind}_tokens": kind for kind in ("text", "audio", "image", "reasoning")} | {
    "cached_tokens": "cache_read"
}


class Replies:
    """Translates one connection. The server marks no starts, so the first delta of a stream opens it."""

    def __init__(self, transcribes: bool) -> None:
        self.unreadable_calls: list[str] = []
        self._transcribes = transcribes
        self._stops: dict[str, BidiOutputEvent] = {}  # For the open streams of the current response.
        self._heard: dict[str, str] = {}  # The user's open transcripts.

    def translate(self, reply: Json) -> Events:
        kind = reply.get("type", "")
        if kind == "response.created":
            yield events.BidiResponseStartEvent(reply["response"]["id"])
        elif kind == "response.done":
            yield from self._finish(reply["response"])
        elif kind.startswith("response.") and kind.endswith(".delta"):
            yield from self._output(kind.split(".")[1].removeprefix("output_"), reply["response_id"], reply["delta"])
        elif kind == "input_audio_buffer.speech_started" and self._transcribes:
            # Opened now, so that the words stand before the answer however late they arrive.
            yield from self._hear(reply["item_id"], "")
        elif kind == f"{_HEARD}delta":
            yield from self._hear(reply["item_id"], reply.get("delta") or "")
        elif kind in (f"{_HEARD}completed", f"{_HEARD}failed"):
            yield from self._finish_hearing(reply)
        elif kind == "error":
            _report(reply["error"])

    def _output(self, stream: str, response_id: str, delta: str) -> Events:
        name = f"{response_id}:{stream}"
        start: BidiOutputEvent
        piece: BidiOutputEvent
        stop: BidiOutputEvent
        if stream == "audio":
            start = events.BidiAudioStartEvent(name)
            stop = events.BidiAudioStopEvent(name)
            piece = events.BidiAudioDeltaEvent(delta, "pcm", DEFAULT_SAMPLE_RATE, 1, name)
        elif stream == "text":
            start = events.BidiTextStartEvent(name)
            stop = events.BidiTextStopEvent(name)
            piece = events.BidiTextDeltaEvent(delta, name)
        elif stream == "audio_transcript":
            start = events.BidiTranscriptStartEvent("assistant", name)
            stop = events.BidiTranscriptStopEvent("assistant", name)
            piece = events.BidiTranscriptDeltaEvent(delta, "assistant", name)
        else:
            return
        if name not in self._stops:
            self._stops[name] = stop
            yield start
        yield piece

    def _hear(self, item_id: str, words: str) -> Events:
        if item_id not in self._heard:
            self._heard[item_id] = ""
            yield events.BidiTranscriptStartEvent("user", item_id)
        if words:
            self._heard[item_id] += words
            yield events.BidiTranscriptDeltaEvent(words, "user", item_id)

    def _finish_hearing(self, reply: Json) -> Events:
        item_id = reply["item_id"]
        whole = reply.get("transcript") or ""
        if "error" in reply:  # The model heard the audio itself, so the conversation can go on.
            logger.warning("OpenAI Realtime could not transcribe the user: %r", reply["error"])
        so_far = self._heard.get(item_id, "")
        yield from self._hear(item_id, whole[len(so_far) :] if whole.startswith(so_far) else "")
        del self._heard[item_id]
        yield events.BidiTranscriptStopEvent("user", item_id)

    def _finish(self, response: Json) -> Events:
        status = response.get("status")
        details = response.get("status_details") or {}
        if status == "failed":
            logger.error("an OpenAI Realtime response failed: %r", details)
        if details.get("reason") == "turn_detected":
            yield events.BidiBargeInEvent()
        stops = self._stops
        self._stops = {}
        yield from stops.values()
        # A user who cuts the model off may be taking the request back, so those calls do not run.
        if status not in ("cancelled", "failed") and (calls := [*self._calls(response.get("output") or [])]):
            yield events.BidiToolUseBlocksEvent(calls)
        if usage := response.get("usage"):
            counts = [usage.get(f"{part}_tokens", 0) for part in ("input", "output", "total")]
            kinds = [_token_kinds(usage.get(f"{part}_token_details")) for part in ("input", "output")]
            yield events.BidiUsageEvent(counts[0], counts[1], counts[2], *kinds)
        yield events.BidiResponseStopEvent(response["id"])

    def _calls(self, output: list[Json]) -> Iterator[ToolUse]:
        for item in output:
            if item.get("type") != "function_call":
                continue
            arguments = parse_arguments(item.get("arguments"))
            if arguments is not None and item.get("status", "completed") == "completed":
                yield ToolUse(toolUseId=item["call_id"], name=item["name"], input=arguments)
            else:
                self.unreadable_calls.append(item["call_id"])


def _token_kinds(details: dict[str, Any] | None) -> TokenDetails | None:
    counts = {_TOKEN_KINDS[key]: count for key, count in (details or {}).items() if key in _TOKEN_KINDS}
    return cast(TokenDetails, counts) or None


def _report(error: Json) -> None:
    if error.get("code") == "session_expired":
        raise ConnectionTimeoutError(error.get("message", "The OpenAI Realtime session has expired"))
    if error.get("code") != "conversation_already_has_active_response":
        logger.error("OpenAI Realtime reported an error: %r", error)  # The session stays open after these.
