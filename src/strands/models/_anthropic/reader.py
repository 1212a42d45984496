"""Reads one assistant message, which takes several requests when the server pauses in a long run of its own tools."""

import itertools
import json
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from ...types.exceptions import ContextWindowOverflowException, ModelNetworkException
from .._chat.content import Json
from .._chat.steps import field, text_field
from .events import COUNTERS, add_counts
from .recovery import Reply, Send
from .replies import arguments_event, open_reply

logger = logging.getLogger("strands.models.anthropic")

_MAX_CONTINUATIONS = 10
# Any other block is a server tool's call or result. Passed on, the call would be run here too.
_FOR_THE_AGENT = ("text", "thinking", "redacted_thinking", "tool_use")


async def read_message(reply: Reply, send: Send) -> AsyncGenerator[Json, None]:
    """Give the events of every leg as those of one message, in the form that `format_chunk` takes."""
    has_started = False
    counts: list[Json] = []
    leg = _Leg(first_index=0)
    for continuations in itertools.count():
        source = open_reply(reply.stream)
        async with aclosing(source.events()) as events:
            async for event in events:
                if event["type"] != "message_start":
                    for passed in leg.take(event):
                        yield passed
                elif not has_started:
                    has_started = True
                    yield event
        if leg.is_cut_short and source.is_from_the_network:
            raise ModelNetworkException("Anthropic's stream ended before the message did, so the answer is incomplete.")
        usage = await source.opening_usage()
        if usage is None:
            logger.warning("the reply held no message, so its usage is unknown")
        else:
            counts.append({**usage, **leg.last_counts})
        if leg.stop_reason != "pause_turn":
            break
        if continuations == _MAX_CONTINUATIONS:
            raise RuntimeError(f"The server's tools did not complete after {continuations} continuations.")
        history = [*reply.request["messages"], {"role": "assistant", "content": source.content()}]
        reply = await send({**reply.request, "messages": history})
        leg = _Leg(leg.next_index)
    if leg.stop_reason:
        yield {"type": "message_stop", "message": {"stop_reason": leg.stop_reason}}
    if counts:
        yield {"type": "metadata", "usage": add_counts(counts)}
    if leg.stop_reason == "model_context_window_exceeded" and leg.next_index == 0:
        raise ContextWindowOverflowException("The conversation leaves no room in the context window for an answer.")


class _Leg:
    """The reply to one request. Its blocks are numbered on from those of the leg before."""

    def __init__(self, first_index: int) -> None:
        self.next_index = first_index
        self.stop_reason: str | None = None
        self.last_counts: Json = {}
        self._first_index = first_index
        self._is_between_blocks = False
        self._hidden: set[int] = set()
        # A gateway may put all of a call's arguments into its opening event, and send no deltas.
        self._opening_inputs: dict[int, Any] = {}

    @property
    def is_cut_short(self) -> bool:
        """Some gateways leave out the closing events, so a reply whose blocks are all whole is taken as it is."""
        return self.stop_reason is None and not self._is_between_blocks

    def take(self, event: Json) -> list[Json]:
        """Give what the agent gets for one event of the API."""
        match event["type"]:
            case "content_block_delta" if event["index"] not in self._hidden:
                if self._opening_inputs and event["delta"].get("partial_json"):
                    self._opening_inputs.pop(event["index"], None)
                return [self._renumbered(event)]
            case "content_block_start":
                self._is_between_blocks = False
                return self._start(event)
            case "content_block_stop" if event["index"] not in self._hidden:
                self._is_between_blocks = True
                stop = self._renumbered(event)
                if unsent := self._opening_inputs.pop(event["index"], None):
                    return [arguments_event(stop["index"], json.dumps(unsent)), stop]
                return [stop]
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason")
                usage = event.get("usage") or {}
                self.last_counts = {name: usage[name] for name in COUNTERS if isinstance(usage.get(name), int)}
            case "message_stop":
                self.stop_reason = field(event, "message", "stop_reason") or self.stop_reason or "end_turn"
        return []

    def _start(self, event: Json) -> list[Json]:
        block = event["content_block"]
        kind = text_field(block, "type")
        if kind and kind not in _FOR_THE_AGENT:
            self._hidden.add(event["index"])
            if code := text_field(block, "content", "error_code"):
                logger.warning("a server tool failed: %s gave %s", kind, code)
            return []
        start = self._renumbered(event)
        self.next_index = max(self.next_index, start["index"] + 1)
        if kind == "tool_use" and (arguments := field(block, "input")):
            self._opening_inputs[event["index"]] = arguments
        if kind == "redacted_thinking":
            return [start, {"type": "content_block_delta", "index": start["index"], "delta": block}]
        return [start]

    def _renumbered(self, event: Json) -> Json:
        return {**event, "index": self._first_index + event["index"]} if self._first_index else event
