"""The reply to one request as the API's events, in plain dicts, with the usage and the content that they add up to."""

import json
import re
from collections import defaultdict
from collections.abc import AsyncGenerator
from typing import Any

import anthropic
from anthropic.lib.streaming import AsyncMessageStream

from .._chat.content import Json
from .._chat.steps import field, text_field
from .events import COUNTERS

# Newer SDKs quote the arguments so far. Older ones give only the parser's complaint.
_UNPARSED_ARGUMENTS = re.compile(r"Unable to parse tool .*?\. JSON: (.*)|[^\n]* at line \d+ column \d+$", re.DOTALL)
_LOST_PIECE = "\0"  # Valid nowhere in JSON, so what is left of the arguments cannot pass for whole.
# For each kind of delta that carries text, the field that holds it.
_TEXT_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


def open_reply(stream: Any) -> "PlainReply | ModelledReply":
    """Read beneath the SDK's models, unless an instrumentor or the SDK's own tracing is waiting to see them."""
    raw: Any = getattr(stream, "_raw_stream", None) if type(stream) is AsyncMessageStream else None
    if type(raw) is anthropic.AsyncStream and getattr(raw, "_observer", None) is None and hasattr(raw, "_cast_to"):
        raw._cast_to = object  # noqa: SLF001 - the SDK then gives each event as it parsed it
        return PlainReply(raw)
    return ModelledReply(stream)


class PlainReply:
    """Has the SDK decode the events and raise their errors, but build no models, which is most of its work."""

    def __init__(self, raw_stream: Any) -> None:
        self._raw_stream = raw_stream
        self._seen: list[Json] = []
        self.is_from_the_network = True

    async def events(self) -> AsyncGenerator[Json, None]:
        async for event in self._raw_stream:
            self._seen.append(event)
            yield event

    async def opening_usage(self) -> Json | None:
        starts = (event["message"] for event in self._seen if event["type"] == "message_start")
        return next((message.get("usage") or {} for message in starts), None)

    def content(self) -> list[Json]:
        """Put the blocks together, as the server needs them back in order to continue."""
        blocks: dict[int, Json] = {}
        arguments: defaultdict[int, str] = defaultdict(str)
        for event in self._seen:
            if event["type"] == "content_block_start":
                blocks[event["index"]] = dict(event["content_block"])
            elif event["type"] == "content_block_delta":
                block = blocks[event["index"]]
                delta = event["delta"]
                if name := _TEXT_FIELDS.get(delta["type"]):
                    block[name] = (block.get(name) or "") + delta[name]
                elif delta["type"] == "citations_delta":
                    block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
                elif delta["type"] == "input_json_delta":
                    arguments[event["index"]] += delta["partial_json"]
        for index, text in arguments.items():
            if text:
                blocks[index]["input"] = json.loads(text)
        return list(blocks.values())


class ModelledReply:
    """Reads any object that behaves like the SDK's message stream, such as a wrapper or a test double."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._message: Any = None
        self._open_call: int | None = None
        self._arguments_length = 0
        self.is_from_the_network = isinstance(stream, AsyncMessageStream)

    async def events(self) -> AsyncGenerator[Json, None]:
        try:
            async for event in self._stream:
                if plain := self._as_dict(event):
                    yield plain
        except ValueError as error:
            # The SDK parses arguments as they come, and gives up the whole reply at the first flaw. Read on
            # underneath it, so that the agent can tell the model what was wrong and run the other calls.
            unparsed = _UNPARSED_ARGUMENTS.match(str(error))
            if not unparsed or self._open_call is None or not hasattr(self._stream, "_raw_stream"):
                raise
            piece = _LOST_PIECE if unparsed[1] is None else unparsed[1][self._arguments_length :]
            yield arguments_event(self._open_call, piece)
            async for event in self._stream._raw_stream:  # noqa: SLF001 - the SDK has no public way to go on
                if plain := self._as_dict(event):
                    yield plain

    async def opening_usage(self) -> Json | None:
        try:
            self._message = await self._stream.get_final_message()
        except AssertionError:  # How the SDK says that no message began.
            return None
        return dict(self._message.usage.model_dump())

    def content(self) -> Any:
        return [] if self._message is None else self._message.content

    def _as_dict(self, event: Any) -> Json | None:
        """Give None for the events that the SDK adds to the API's."""
        match event.type:
            case "message_start":
                return dict(event.model_dump())
            case "content_block_start":
                is_call = text_field(event, "content_block", "type") == "tool_use"
                self._open_call = event.index if is_call else None
                self._arguments_length = 0
                return {"content_block": event.content_block, **event.model_dump(), "index": event.index}
            case "content_block_delta":
                self._arguments_length += len(text_field(event, "delta", "partial_json"))
                return {**event.model_dump(), "index": event.index}
            case "content_block_stop":
                self._open_call = None
                return {"type": event.type, "index": event.index}
            case "message_delta":
                usage = {name: field(event.usage, name) for name in COUNTERS}
                return {"type": event.type, "delta": {"stop_reason": event.delta.stop_reason}, "usage": usage}
            case "message_stop":
                return {"type": event.type, "message": {"stop_reason": field(event, "message", "stop_reason")}}
        return None


def arguments_event(index: int, piece: str) -> Json:
    return {"type": "content_block_delta", "index": index, "delta": {"type": "input_json_delta", "partial_json": piece}}
