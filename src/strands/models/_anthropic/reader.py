"""Reads one assistant message, which takes several requests when the server pauses in a long run of its own tools."""

import itertools
import json
import logging
import re
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from .._chat.content import Json
from .._chat.steps import field, text_field
from .events import COUNTERS, add_counts
from .recovery import Reply, Send

logger = logging.getLogger("strands.models.anthropic")

_MAX_CONTINUATIONS = 10
# Any other block is a server tool's call or result. Passed on, the call would be run here too.
_FOR_THE_AGENT = ("text", "thinking", "redacted_thinking", "tool_use")
# Newer SDKs quote the arguments so far. Older ones give only the parser's complaint.
_UNPARSED_ARGUMENTS = re.compile(r"Unable to parse tool .*?\. JSON: (.*)|[^\n]* at line \d+ column \d+$", re.DOTALL)
_LOST_PIECE = "\0"  # Valid nowhere in JSON, so what is left of the arguments cannot pass for whole.


class MessageReader:
    """Gives the events of every leg as those of one message, in the form that `format_chunk` takes."""

    def __init__(self) -> None:
        self._started = False
        self._counts: list[Json] = []

    async def read(self, reply: Reply, send: Send) -> AsyncGenerator[Json, None]:
        leg = _Leg(first_index=0)
        for continuations in itertools.count():
            async with aclosing(self._read_leg(reply.stream, leg)) as events:
                async for event in events:
                    yield event
            written = await self._conclude(reply.stream, leg)
            if leg.stop_reason != "pause_turn":
                break
            if continuations == _MAX_CONTINUATIONS:
                raise RuntimeError(f"The server's tools did not complete after {continuations} continuations.")
            history = [*reply.request["messages"], {"role": "assistant", "content": written}]
            reply, leg = await send({**reply.request, "messages": history}), _Leg(leg.next_index)
        if leg.stop_reason:
            yield {"type": "message_stop", "message": {"stop_reason": leg.stop_reason}}
        if self._counts:
            yield {"type": "metadata", "usage": add_counts(self._counts)}

    async def _read_leg(self, stream: Any, leg: "_Leg") -> AsyncGenerator[Json, None]:
        try:
            async for event in stream:
                for passed in self._translate(event, leg):
                    yield passed
        except ValueError as error:
            # The SDK parses arguments as they come, and gives up the whole reply at the first flaw. Read on
            # underneath it, so that the agent can tell the model what was wrong and run the other calls.
            unparsed = _UNPARSED_ARGUMENTS.match(str(error))
            if not unparsed or leg.open_call is None or not hasattr(stream, "_raw_stream"):
                raise
            yield leg.missed_arguments(unparsed[1])
            async for event in stream._raw_stream:  # noqa: SLF001 - the SDK has no public way to go on
                for passed in self._translate(event, leg):
                    yield passed

    def _translate(self, event: Any, leg: "_Leg") -> list[Json]:
        match event.type:
            case "content_block_start" | "content_block_delta" | "content_block_stop":
                return leg.block_events(event)
            case "message_start" if not self._started:
                self._started = True
                return [event.model_dump()]
            case "message_delta":
                leg.stop_reason, leg.last_counts = event.delta.stop_reason, event.usage
            case "message_stop":
                leg.stop_reason = field(event, "message", "stop_reason") or leg.stop_reason or "end_turn"
        return []

    async def _conclude(self, stream: Any, leg: "_Leg") -> Any:
        """Note what the leg cost, and give its content."""
        try:
            message = await stream.get_final_message()
        except AssertionError:  # How the SDK says that no message began.
            logger.warning("the reply held no message, so its usage is unknown")
            return []
        latest = {name: count for name in COUNTERS if isinstance(count := field(leg.last_counts, name), int)}
        self._counts.append({**message.usage.model_dump(), **latest})
        return message.content


class _Leg:
    """The reply to one request. Its blocks are numbered on from those of the leg before."""

    def __init__(self, first_index: int) -> None:
        self.next_index = self._first_index = first_index
        self.stop_reason: str | None = None
        self.last_counts: Any = None
        self.open_call: int | None = None
        self._opening_input: Any = None
        self._hidden: set[int] = set()
        self._arguments_passed: defaultdict[int | None, int] = defaultdict(int)

    def block_events(self, event: Any) -> list[Json]:
        kind = text_field(event, "content_block", "type") if event.type == "content_block_start" else ""
        if kind and kind not in _FOR_THE_AGENT:
            self._hide(event)
        if event.index in self._hidden:
            return []
        index = self._first_index + event.index
        if event.type == "content_block_stop":
            return [*self._end_call(), {"type": event.type, "index": index}]
        passed = {**event.model_dump(), "index": index}
        if event.type == "content_block_delta":
            self._arguments_passed[index] += len(passed["delta"].get("partial_json") or "")
            return [passed]
        self.next_index = max(self.next_index, index + 1)
        self.open_call = index if kind == "tool_use" else None
        self._opening_input = passed["content_block"].get("input")
        if kind == "redacted_thinking":
            return [passed, {"type": "content_block_delta", "index": index, "delta": passed["content_block"]}]
        return [passed]

    def missed_arguments(self, so_far: str | None) -> Json:
        piece = _LOST_PIECE if so_far is None else so_far[self._arguments_passed[self.open_call] :]
        delta = {"type": "input_json_delta", "partial_json": piece}
        return {"type": "content_block_delta", "index": self.open_call, "delta": delta}

    def _end_call(self) -> list[Json]:
        """A gateway may put all the arguments into the opening event. Without them the tool would run on defaults."""
        is_unsent = self._opening_input and not self._arguments_passed[self.open_call]
        events = [self.missed_arguments(json.dumps(self._opening_input))] if is_unsent else []
        self.open_call = self._opening_input = None
        return events

    def _hide(self, event: Any) -> None:
        self._hidden.add(event.index)
        if code := text_field(event, "content_block", "content", "error_code"):
            logger.warning("a server tool failed: %s gave %s", event.content_block.type, code)
