"""What the client says to Nova Sonic.

A session has one prompt. Each piece of content in it is a `contentStart`, its data, and a `contentEnd`.
"""

import json
import uuid
from collections.abc import Iterator

from ....types.content import Messages, TextBlock
from ....types.tools import ToolResultBlock, ToolSpec
from ...types.content import BidiContentBlock
from .._content import Json, input_schema, result_object, to_base64
from .._replay import text_turns
from ..configs import AudioConfig, AudioStreamConfig

# The limits that the Nova user guide gives for a chat history, and for one event of it.
_HISTORY_BYTES = 40_000
_HISTORY_EVENT_BYTES = 1000

_PLAIN_TEXT = {"mediaType": "text/plain"}


class Requests:
    """Builds the events of one connection."""

    def __init__(self, audio: AudioConfig) -> None:
        self.audio = audio
        self.prompt_name = str(uuid.uuid4())
        # All of the user's speech is one piece of content, which stays open until the session ends.
        self._speech_name: str | None = None

    def opening(
        self, params: Json, voice: str, system_prompt: str | None, tools: list[ToolSpec], messages: Messages
    ) -> list[Json]:
        prompt: Json = {
            "textOutputConfiguration": _PLAIN_TEXT,
            "audioOutputConfiguration": {**_audio_format(self.audio["output"]), "voiceId": voice},
        }
        if tools:
            prompt["toolUseOutputConfiguration"] = {"mediaType": "application/json"}
            prompt["toolConfiguration"] = {"tools": [_tool(spec) for spec in tools]}
        events = [{"sessionStart": params}, self._event("promptStart", **prompt)]
        events += self._text("SYSTEM", [system_prompt or ""], interactive=False)

        turns = text_turns(messages, max_bytes=_HISTORY_BYTES)
        if turns and turns[0].role != "user":  # The service refuses a history that the assistant begins.
            del turns[0]
        for role, text in turns:
            events += self._text(role.upper(), list(_split(text, _HISTORY_EVENT_BYTES)), interactive=False)
        return events

    def speech(self, audio: bytes) -> list[Json]:
        events = []
        if self._speech_name is None:
            self._speech_name = str(uuid.uuid4())
            start = self._event(
                "contentStart",
                contentName=self._speech_name,
                type="AUDIO",
                role="USER",
                interactive=True,
                audioInputConfiguration=_audio_format(self.audio["input"]),
            )
            events.append(start)
        events.append(self._event("audioInput", contentName=self._speech_name, content=to_base64(audio)))
        return events

    def message(self, blocks: list[BidiContentBlock]) -> list[Json]:
        events = []
        texts = []
        for block in blocks:
            if isinstance(block, ToolResultBlock):
                events += self._tool_result(block)
            elif isinstance(block, TextBlock):
                texts.append(block.text)
            else:
                raise ValueError(f"content not supported: Nova Sonic takes text and audio, not {type(block).__name__}")
        if texts:
            events += self._text("USER", ["\n".join(texts)], interactive=True)
        return events

    def closing(self) -> list[Json]:
        events = [self._event("contentEnd", contentName=self._speech_name)] if self._speech_name else []
        return [*events, self._event("promptEnd"), {"sessionEnd": {}}]

    def _text(self, role: str, pieces: list[str], *, interactive: bool) -> list[Json]:
        start = {"type": "TEXT", "role": role, "interactive": interactive, "textInputConfiguration": _PLAIN_TEXT}
        return self._content(start, "textInput", pieces)

    def _tool_result(self, result: ToolResultBlock) -> list[Json]:
        call = {"toolUseId": result.tool_use_id, "type": "TEXT", "textInputConfiguration": _PLAIN_TEXT}
        start = {"type": "TOOL", "role": "TOOL", "interactive": False, "toolResultInputConfiguration": call}
        return self._content(start, "toolResult", [json.dumps(result_object(result))])

    def _content(self, start: Json, kind: str, pieces: list[str]) -> list[Json]:
        name = str(uuid.uuid4())
        return [
            self._event("contentStart", contentName=name, **start),
            *(self._event(kind, contentName=name, content=piece) for piece in pieces),
            self._event("contentEnd", contentName=name),
        ]

    def _event(self, kind: str, **fields: object) -> Json:
        return {kind: {"promptName": self.prompt_name, **fields}}


def _audio_format(stream: AudioStreamConfig) -> Json:
    return {
        "audioType": "SPEECH",
        "mediaType": "audio/lpcm",
        "encoding": "base64",
        "sampleSizeBits": 16,
        "sampleRateHertz": stream["sample_rate"],
        "channelCount": stream["channels"],
    }


def _tool(spec: ToolSpec) -> Json:
    schema = {"json": json.dumps(input_schema(spec))}
    return {"toolSpec": {"name": spec["name"], "description": spec["description"], "inputSchema": schema}}


def _split(text: str, max_bytes: int) -> Iterator[str]:
    """Cut text into pieces of at most `max_bytes` in UTF-8, never inside a character."""
    while text:
        piece = text[:max_bytes].encode()[:max_bytes].decode(errors="ignore")
        yield piece
        text = text[len(piece) :]
