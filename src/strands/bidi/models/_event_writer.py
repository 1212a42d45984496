"""Builds well-formed event streams from servers that mark few starts and stops."""

import uuid
from collections.abc import Callable
from typing import Literal

from ...types.tools import ToolUse
from ..types import events
from ..types.events import BidiOutputEvent
from .configs import AudioStreamConfig

# "user" and "assistant" are the transcripts of what each says aloud.
Stream = Literal["audio", "text", "reasoning", "user", "assistant"]

_STARTS: dict[Stream, Callable[[str], BidiOutputEvent]] = {
    "audio": events.BidiAudioStartEvent,
    "text": events.BidiTextStartEvent,
    "reasoning": events.BidiReasoningStartEvent,
}
_STOPS: dict[Stream, Callable[[str], BidiOutputEvent]] = {
    "audio": events.BidiAudioStopEvent,
    "text": events.BidiTextStopEvent,
    "reasoning": events.BidiReasoningStopEvent,
}


class EventWriter:
    """Collects events. The first delta opens its stream, and the model's first output opens a response.

    A `key` tells apart streams of one kind that are open at the same time.
    """

    def __init__(self, audio: AudioStreamConfig) -> None:
        self._audio = audio
        self._events: list[BidiOutputEvent] = []
        self._content_ids: dict[tuple[Stream, object], str] = {}
        self._response_id: str | None = None

    @property
    def responding(self) -> bool:
        return self._response_id is not None

    def take(self) -> list[BidiOutputEvent]:
        """Return the events that were written since the last call."""
        written = self._events
        self._events = []
        return written

    def add(self, event: BidiOutputEvent) -> None:
        self._events.append(event)

    def start_response(self) -> None:
        if self._response_id is None:
            self._response_id = str(uuid.uuid4())
            self.add(events.BidiResponseStartEvent(self._response_id))

    def stop_response(self) -> None:
        """Close the model's streams and its response. The user may still be speaking, so that stream stays open."""
        self.close("audio")
        for stream, key in list(self._content_ids):
            if stream != "user":
                self.close(stream, key)
        if self._response_id is not None:
            self.add(events.BidiResponseStopEvent(self._response_id))
            self._response_id = None

    def call_tools(self, uses: list[ToolUse]) -> None:
        self.start_response()
        self.add(events.BidiToolUseBlocksEvent(uses))

    def is_open(self, stream: Stream, key: object = None) -> bool:
        return (stream, key) in self._content_ids

    def open(self, stream: Stream, key: object = None) -> str:
        """Start a stream unless it is open, and return its content id."""
        if not self.is_open(stream, key):
            if stream != "user":
                self.start_response()
            content_id = str(uuid.uuid4())
            self._content_ids[stream, key] = content_id
            if stream == "user" or stream == "assistant":
                self.add(events.BidiTranscriptStartEvent(stream, content_id))
            else:
                self.add(_STARTS[stream](content_id))
        return self._content_ids[stream, key]

    def write(self, stream: Stream, delta: str, key: object = None) -> None:
        """Add words to a stream, or audio in base64."""
        if not delta:
            return
        content_id = self.open(stream, key)
        if stream == "audio":
            self.add(events.BidiAudioDeltaEvent(delta, content_id=content_id, **self._audio))
        elif stream == "text":
            self.add(events.BidiTextDeltaEvent(delta, content_id))
        elif stream == "reasoning":
            self.add(events.BidiReasoningDeltaEvent(delta, content_id))
        else:
            self.add(events.BidiTranscriptDeltaEvent(delta, stream, content_id))

    def close(self, stream: Stream, key: object = None) -> None:
        """Stop a stream, if it is open."""
        content_id = self._content_ids.pop((stream, key), None)
        if content_id is None:
            return
        if stream == "user" or stream == "assistant":
            self.add(events.BidiTranscriptStopEvent(stream, content_id))
        else:
            self.add(_STOPS[stream](content_id))
