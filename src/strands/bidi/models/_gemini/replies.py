"""What Gemini Live says, as events. Each reply is a `LiveServerMessage` that was dumped to a dict."""

import uuid
from typing import cast

from ....types.tools import ToolUse
from ...types.events import BidiBargeInEvent, BidiOutputEvent, BidiUsageEvent, TokenDetails
from .._content import Json, to_base64
from .._event_writer import EventWriter
from ..configs import AudioStreamConfig

_MODALITIES = ("text", "audio", "image", "video")


class Replies:
    """Translates one connection.

    The user's words can arrive after the response to them has begun, so their transcript stays open until the turn
    is complete. Words that cut into a response belong to the next turn, and stay open until that one is complete.

    Attributes:
        open_calls: The name of each tool call that the server waits for, by its id.
    """

    def __init__(self, audio: AudioStreamConfig, *, transcribes: bool) -> None:
        self.open_calls: dict[str, str] = {}
        self._writer = EventWriter(audio)
        self._transcribes = transcribes
        self._user_has_cut_in = False

    @property
    def responding(self) -> bool:
        return self._writer.responding

    def translate(self, reply: Json) -> list[BidiOutputEvent]:
        content = reply.get("server_content", {})
        self._follow_user(reply, content)
        self._follow_model(content)
        self._follow_calls(reply)
        if usage := reply.get("usage_metadata"):
            self._writer.add(_usage(usage))
        if any(content.get(end) for end in ("interrupted", "generation_complete", "turn_complete")):
            self._writer.close("audio")
        if content.get("turn_complete"):
            if not self._user_has_cut_in:
                self._writer.close("user")
            self._user_has_cut_in = False
            self._writer.stop_response()
        return self._writer.take()

    def _follow_user(self, reply: Json, content: Json) -> None:
        starts_speaking = reply.get("voice_activity", {}).get("voice_activity_type") == "ACTIVITY_START"
        if (starts_speaking or content.get("interrupted")) and self.responding and not self._user_has_cut_in:
            self._user_has_cut_in = True
            self._writer.close("user")
        if content.get("interrupted"):
            self._writer.add(BidiBargeInEvent())
        if starts_speaking and self._transcribes:
            # Opened now, so that the words stand before the answer however late they arrive.
            self._writer.open("user")
        heard = content.get("input_transcription", {})
        self._writer.write("user", heard.get("text", ""))
        if heard.get("finished"):
            self._writer.close("user")

    def _follow_model(self, content: Json) -> None:
        self._writer.write("assistant", content.get("output_transcription", {}).get("text", ""))
        for part in content.get("model_turn", {}).get("parts", []):
            blob = part.get("inline_data", {})
            if blob.get("data") and blob.get("mime_type", "audio/").startswith("audio/"):
                self._writer.write("audio", to_base64(blob["data"]))
            elif part.get("text") and part.get("thought"):
                self._writer.close("text")
                self._writer.write("reasoning", part["text"])
            elif part.get("text"):
                self._writer.close("reasoning")
                self._writer.write("text", part["text"])

    def _follow_calls(self, reply: Json) -> None:
        uses = [
            # Vertex AI may give a call no id.
            ToolUse(toolUseId=call.get("id") or str(uuid.uuid4()), name=call["name"], input=call.get("args", {}))
            for call in reply.get("tool_call", {}).get("function_calls", [])
        ]
        if uses:
            self.open_calls.update((use["toolUseId"], use["name"]) for use in uses)
            self._writer.call_tools(uses)
        for call_id in reply.get("tool_call_cancellation", {}).get("ids", []):
            self.open_calls.pop(call_id, None)


def _usage(usage: Json) -> BidiUsageEvent:
    return BidiUsageEvent(
        usage.get("prompt_token_count", 0),
        usage.get("response_token_count", 0),
        usage.get("total_token_count", 0),
        _details(usage.get("prompt_tokens_details", []), cache_read=usage.get("cached_content_token_count")),
        _details(usage.get("response_tokens_details", []), reasoning=usage.get("thoughts_token_count")),
    )


def _details(by_modality: list[Json], **others: int | None) -> TokenDetails | None:
    counts = {entry.get("modality", "").lower(): entry.get("token_count") for entry in by_modality}
    counts = {kind: counts.get(kind) for kind in _MODALITIES} | others
    return cast(TokenDetails, {kind: count for kind, count in counts.items() if count is not None}) or None
