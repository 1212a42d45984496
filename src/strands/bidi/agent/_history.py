"""The written record of a live conversation."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...hooks.events import MessageAddedEvent, MessageUpdatedEvent
from ...types.content import Message, _ensure_tracking_id
from ...types.tools import ToolResult, ToolUse
from ..types import events

if TYPE_CHECKING:
    from .agent import BidiAgent

_STARTED = "Running. The result comes later, under the same id."
_NOTHING_HEARD = "[Transcript unavailable.]"
_KINDS = ("text", "reasoning", "transcript")


@dataclass
class _Draft:
    message: Message
    pieces: list[str] = field(default_factory=list)


class History:
    """A streamed message takes its place when it starts and gets its words when it stops, so order is kept."""

    def __init__(self, agent: BidiAgent) -> None:
        self._agent = agent
        self._drafts: dict[tuple[str, str], _Draft] = {}

    async def add(self, *messages: Message) -> None:
        for message in messages:
            _ensure_tracking_id(message)
        self._agent.messages.extend(messages)  # All at once: a failing hook must not part a call from its result.
        for message in messages:
            await self._agent.hooks.invoke_callbacks_async(MessageAddedEvent(agent=self._agent, message=message))

    async def add_calls(self, uses: list[ToolUse], results: list[ToolResult] | None = None) -> Message:
        """Write calls down, once when they start and again with their results, since talk goes on between."""
        outcomes = results or [
            ToolResult(toolUseId=use["toolUseId"], status="success", content=[{"text": _STARTED}]) for use in uses
        ]
        answer = Message(role="user", content=[{"toolResult": outcome} for outcome in outcomes])
        _note(answer, kind="tool_result" if results else "tool_dispatch")
        await self.add(Message(role="assistant", content=[{"toolUse": copy.deepcopy(use)} for use in uses]), answer)
        return answer

    async def follow(self, event: events.BidiOutputEvent) -> events.BidiOutputEvent | None:
        """Take down a stream's start or stop. For a stop, return the block event."""
        kind, step = _stream_step(event)
        key = (kind, event["content_id"])
        if key not in self._drafts:
            message = Message(role=event.get("role", "assistant"), content=[])
            _note(message, kind=kind, status="pending")
            self._drafts[key] = _Draft(message)
            await self.add(message)
        if step == "delta":
            self._drafts[key].pieces.append(event["delta"])
        if step != "stop":
            return None
        text = await self._close(key, "complete")
        if kind == "transcript":
            return events.BidiTranscriptBlockEvent(text, event["role"], key[1])
        return (events.BidiTextBlockEvent if kind == "text" else events.BidiReasoningBlockEvent)(text, key[1])

    def gathered(self, event: events.BidiOutputEvent) -> bool:
        """Keep a delta of an open stream, which changes nothing in the history yet."""
        kind, step = _stream_step(event)
        if step == "delta" and (draft := self._drafts.get((kind, event["content_id"]))):
            draft.pieces.append(event["delta"])
            return True
        return False

    async def close_drafts(self) -> None:
        """Keep what there is of streams whose connection has gone."""
        for key in [*self._drafts]:
            await self._close(key, "incomplete")

    async def _close(self, key: tuple[str, str], status: str) -> str:
        kind = key[0]
        draft = self._drafts.pop(key)
        message = draft.message
        text = "".join(draft.pieces)
        if kind == "reasoning":
            message["content"] = [{"reasoningContent": {"reasoningText": {"text": text}}}]
        else:
            message["content"] = [{"text": text or (_NOTHING_HEARD if kind == "transcript" else "")}]
        _note(message, kind=kind, status=status)
        updated = MessageUpdatedEvent(agent=self._agent, tracking_id=message["tracking_id"], message=message)
        await self._agent.hooks.invoke_callbacks_async(updated)
        return text


def is_written(event: events.BidiOutputEvent) -> bool:
    """Tell whether an event is the start, a delta or the stop of words that belong in the history."""
    kind, step = _stream_step(event)
    return kind in _KINDS and step in ("start", "delta", "stop")


def _stream_step(event: events.BidiOutputEvent) -> tuple[str, str]:
    kind, _, step = event.get("type", "").removeprefix("bidi_").partition("_")
    return kind, step


def _note(message: Message, **facts: Any) -> None:
    message.setdefault("metadata", {}).setdefault("custom", {})["bidi"] = facts
