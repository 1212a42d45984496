"""What Nova Sonic says, as events.

The server sends blocks of content in this order: the user's words, any tool calls, and then for each sentence the
text that the model plans to say (SPECULATIVE) and its audio. The same text comes again (FINAL) at the pace of
speech, often after the response is over, so the planned text serves as the transcript.
"""

import json

from ....types.tools import ToolUse
from ...types.events import BidiBargeInEvent, BidiOutputEvent, BidiUsageEvent, Role, TokenDetails
from .._content import Json, parse_arguments
from .._event_writer import EventWriter
from ..configs import AudioStreamConfig


class Replies:
    """Translates one connection.

    Attributes:
        open_calls: The ids of the tool calls that the server waits for.
        unreadable_calls: Those among them that cannot run, and that the connection has to answer itself.
    """

    def __init__(self, audio: AudioStreamConfig) -> None:
        self.open_calls: set[str] = set()
        self.unreadable_calls: list[str] = []
        self._writer = EventWriter(audio)
        self._speaker: Role | None = None  # Whose transcript the current block belongs to.
        self._last_text = ""
        self._model_has_answered = False

    @property
    def responding(self) -> bool:
        return self._writer.responding

    def translate(self, reply: Json) -> list[BidiOutputEvent]:
        match reply:
            case {"contentStart": block}:
                self._start_block(block)
            case {"textOutput": output}:
                self._transcribe(output["content"])
            case {"audioOutput": output}:
                self._writer.write("audio", output["content"])
            case {"toolUse": call}:
                self._call_tool(call)
            case {"contentEnd": block}:
                self._end_block(block)
            case {"completionEnd": _}:
                self._stop_response()
            case {"usageEvent": usage}:
                self._writer.add(_usage(usage["details"]["delta"]))
        return self._writer.take()

    def _start_block(self, block: Json) -> None:
        role = block.get("role", "").upper()
        stage = json.loads(block.get("additionalModelFields") or "{}").get("generationStage")
        self._speaker = None
        if role == "USER":
            # A response that ended with a tool call has no end of its own.
            if self._model_has_answered:
                self._stop_response()
            self._writer.start_response()
            self._speaker = "user"
        elif stage != "FINAL":
            self._writer.close("user")
            self._writer.start_response()
            self._model_has_answered = True
            if role == "ASSISTANT" and block.get("type") == "TEXT":
                self._speaker = "assistant"

    def _transcribe(self, text: str) -> None:
        # The server also announces a barge-in in the form of text, which nobody said.
        if self._speaker is None or not text or text.replace(" ", "") == '{"interrupted":true}':
            return
        # Sentences arrive without the space between them.
        if self._writer.is_open(self._speaker) and not (self._last_text[-1:].isspace() or text[0].isspace()):
            text = f" {text}"
        self._last_text = text
        self._writer.write(self._speaker, text)

    def _call_tool(self, call: Json) -> None:
        self.open_calls.add(call["toolUseId"])
        arguments = parse_arguments(call.get("content"))
        if arguments is None:
            self.unreadable_calls.append(call["toolUseId"])
        else:
            self._writer.call_tools([ToolUse(toolUseId=call["toolUseId"], name=call["toolName"], input=arguments)])

    def _end_block(self, block: Json) -> None:
        reason = block.get("stopReason")
        if block.get("type") == "AUDIO":
            if reason == "END_TURN":
                self._stop_response()
        elif reason == "INTERRUPTED":
            # Audio is made faster than it is played, so this can come after the response has ended.
            self._writer.add(BidiBargeInEvent())
            if self._model_has_answered:
                self._stop_response()

    def _stop_response(self) -> None:
        self._writer.close("user")
        self._writer.stop_response()
        self._model_has_answered = False


def _usage(delta: Json) -> BidiUsageEvent:
    taken = _tokens(delta["input"])
    made = _tokens(delta["output"])
    input_tokens = taken["audio"] + taken["text"]
    output_tokens = made["audio"] + made["text"]
    return BidiUsageEvent(input_tokens, output_tokens, input_tokens + output_tokens, taken, made)


def _tokens(counts: Json) -> TokenDetails:
    return TokenDetails(audio=counts.get("speechTokens", 0), text=counts.get("textTokens", 0))
