"""What OpenAI Live says, as events."""

import time
from typing import NoReturn

from .....types.exceptions import ModelThrottledException
from .....types.tools import ToolUse
from ....types.events import BidiConnectionStopEvent, BidiOutputEvent, BidiUsageEvent, Role, TokenDetails
from ..._content import Json, parse_arguments
from ..._event_writer import EventWriter
from ...configs import AudioStreamConfig
from ...model import ConnectionTimeoutError

# The server marks no turns, so a speaker who adds no words for this long has finished.
PAUSE_SECONDS = 1.5


class Replies:
    """Translates one connection.

    Attributes:
        open_calls: The ids of the tool calls that the backend waits for.
        unreadable_calls: Those among them that cannot run, and that the connection has to answer itself.
    """

    def __init__(self, audio: AudioStreamConfig, open_calls: set[str]) -> None:
        self.open_calls = open_calls
        self.unreadable_calls: list[str] = []
        self._writer = EventWriter(audio)
        self._pause_ends: dict[Role, float] = {}
        # The calls of each backend response that is under way, by delegation id. They run once it is complete.
        self._backend_calls: dict[str | None, list[Json]] = {}

    def seconds_to_pause(self) -> float | None:
        """Tell how long to wait for a reply before `close_paused` is due, or None if nobody is speaking."""
        return min(self._pause_ends.values()) - time.monotonic() if self._pause_ends else None

    def close_paused(self) -> list[BidiOutputEvent]:
        """End the transcript of each speaker who has paused, and with the model's also its response."""
        for speaker, end in list(self._pause_ends.items()):
            if end <= time.monotonic():
                del self._pause_ends[speaker]
                self._writer.close(speaker)
                if speaker == "assistant" and not self._backend_calls:
                    self._writer.stop_response()
        return self._writer.take()

    def translate(self, reply: Json) -> list[BidiOutputEvent]:
        match reply.get("type"):
            case "session.output_audio.delta":
                self._writer.write("audio", reply["delta"])
            case "session.input_transcript.delta":
                self._transcribe("user", reply["delta"])
            case "session.output_transcript.delta":
                self._transcribe("assistant", reply["delta"])
            case "response.event":
                self._follow_backend(reply.get("delegation_id"), reply["event"])
            case "session.closed":
                self._close(reply)
            case "error":
                raise_error(reply["error"])
        return self._writer.take()

    def _transcribe(self, speaker: Role, words: str) -> None:
        self._writer.write(speaker, words)
        self._pause_ends[speaker] = time.monotonic() + PAUSE_SECONDS

    def _follow_backend(self, delegation_id: str | None, event: Json) -> None:
        text_key = (delegation_id, event.get("item_id"), event.get("content_index"))
        match event.get("type"):
            case "response.created":
                self._backend_calls[delegation_id] = []
                self._writer.start_response()
            case "response.output_text.delta":
                self._writer.write("text", event["delta"], text_key)
            case "response.output_text.done":
                if not self._writer.is_open("text", text_key):
                    self._writer.write("text", event.get("text", ""), text_key)
                self._writer.close("text", text_key)
            case "response.output_item.done" if event["item"].get("type") == "function_call":
                self._backend_calls.setdefault(delegation_id, []).append(event["item"])
                self.open_calls.add(event["item"]["call_id"])
            case "response.completed":
                self._call_tools(self._backend_calls.pop(delegation_id, []))
                if usage := event["response"].get("usage"):
                    self._writer.add(_usage(usage))
                # The voice usually goes on to say the answer. If it does not, the pause ends the response.
                self._pause_ends["assistant"] = time.monotonic() + PAUSE_SECONDS
            case "response.failed" | "response.incomplete":
                response = event["response"]
                details = response.get("incomplete_details") or {}
                raise_error(response.get("error") or {"code": event["type"], "message": details.get("reason")})
            case "error":
                raise_error(event)

    def _call_tools(self, calls: list[Json]) -> None:
        uses = []
        for call in calls:
            arguments = parse_arguments(call.get("arguments"))
            if arguments is None or call.get("status", "completed") != "completed":
                self.unreadable_calls.append(call["call_id"])
            else:
                uses.append(ToolUse(toolUseId=call["call_id"], name=call["name"], input=arguments))
        if uses:
            self._writer.call_tools(uses)

    def _close(self, reply: Json) -> None:
        reason = reply.get("reason")
        if reason == "expired":
            raise ConnectionTimeoutError("The OpenAI Live session has expired")
        if reason != "close_requested":
            raise ConnectionError(f"OpenAI Live has ended the session, for the reason {reason!r}")
        self._writer.close("user")
        self._writer.stop_response()
        self._writer.add(BidiConnectionStopEvent(reply["session"]["id"], "user_request"))


def raise_error(error: Json) -> NoReturn:
    """Raise an error of the session or of its backend."""
    message = f"OpenAI Live reported {error.get('code')}: {error.get('message')}"
    raise ModelThrottledException(message) if error.get("code") == "rate_limit_exceeded" else RuntimeError(message)


def _usage(usage: Json) -> BidiUsageEvent:
    cached = (usage.get("input_tokens_details") or {}).get("cached_tokens", 0)
    reasoning = (usage.get("output_tokens_details") or {}).get("reasoning_tokens", 0)
    return BidiUsageEvent(
        usage["input_tokens"],
        usage["output_tokens"],
        usage["total_tokens"],
        TokenDetails(cache_read=cached),
        TokenDetails(reasoning=reasoning),
    )
