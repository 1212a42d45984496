"""Keeping an archive in step with an agent's history."""

from __future__ import annotations

import logging
import weakref
from typing import TYPE_CHECKING, Any

from .._base.bridge import run_sync
from .._base.codec import copy_tree
from ..hooks.events import AfterInvocationEvent, AfterModelCallEvent, BeforeModelCallEvent, MessageAddedEvent
from ..hooks.registry import HookOrder
from ._retrieval import RETRIEVAL_TOOL_NAME
from ._targets import position_of, tool_names

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..types.content import Message, Messages
    from ._archive import Archive

logger = logging.getLogger(__name__)


class Recorder:
    """Archives messages as they arrive, takes back what a guardrail redacts, and carries the archive in snapshots."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._caught_up = False
        self._sent: Message | None = None  # A copy of the latest user message, as it went to the model.

    def attach(self, agent: Agent) -> None:
        agent.add_hook(self._on_message, MessageAddedEvent, order=HookOrder.SDK_FIRST)
        agent.add_hook(self._catch_up, BeforeModelCallEvent, order=HookOrder.SDK_FIRST)
        agent.add_hook(self._watch, BeforeModelCallEvent, order=HookOrder.SDK_LAST)
        agent.add_hook(self._follow_redaction, AfterModelCallEvent, order=HookOrder.SDK_FIRST)
        agent.add_hook(self._follow_redaction, AfterInvocationEvent, order=HookOrder.SDK_FIRST)
        owner = weakref.proxy(agent)  # It holds these callbacks, and should go as soon as it is dropped.
        agent.add_snapshot_part("archive", lambda: self._dump(owner.messages), self._load)

    async def _on_message(self, event: MessageAddedEvent) -> None:
        messages = event.agent.messages
        await self._follow_redaction(event)
        self._sent = None
        if (at := position_of(messages, event.message)) is not None:
            await self._record(messages, at)

    async def _catch_up(self, event: BeforeModelCallEvent) -> None:
        """Archive the messages that the agent was built or restored with."""
        if not self._caught_up:
            self._caught_up = True
            for at in range(len(event.agent.messages)):
                await self._record(event.agent.messages, at)

    async def _record(self, messages: Messages, at: int) -> None:
        fetched = [call for call, name in tool_names(messages, at).items() if name == RETRIEVAL_TOOL_NAME]
        await self._archive.store_message(messages[at], fetched)

    def _watch(self, event: BeforeModelCallEvent) -> None:
        self._sent = copy_tree(_latest_from_user(event.agent.messages))

    def _redacted(self, messages: Messages) -> Message | None:
        """Give the watched message, if its words have changed since it was sent."""
        if self._sent is None:
            return None
        sent_id = self._sent.get("tracking_id")
        now = next((message for message in reversed(messages) if message.get("tracking_id") == sent_id), None)
        return now if now is not None and _own_blocks(now) != _own_blocks(self._sent) else None

    async def _follow_redaction(self, event: AfterModelCallEvent | AfterInvocationEvent | MessageAddedEvent) -> None:
        await self._replace_redacted(event.agent.messages)

    async def _replace_redacted(self, messages: Messages) -> None:
        if self._sent is not None and (now := self._redacted(messages)) is not None:
            try:
                await self._archive.forget(self._sent)
            except Exception as error:
                logger.error("The archive still holds a message that was redacted: %s", error)
                return
            self._sent = None
            await self._archive.store_message(now)

    def _dump(self, messages: Messages) -> dict[str, Any] | None:
        if self._archive.is_durable:
            return {"location": "external", "storage_type": self._archive.storage_type_name}

        async def entries() -> dict[str, Any]:
            await self._replace_redacted(messages)  # A session saves as soon as a guardrail has spoken.
            return await self._archive.take_snapshot()

        held = run_sync(entries)
        return {"location": "inline", "entries": held} if held else None

    def _load(self, part: dict[str, Any] | None) -> None:
        self._caught_up, self._sent = False, None
        match part:
            case {"location": "inline", "entries": dict(entries)}:
                run_sync(lambda: self._archive.load_snapshot(entries))
            case {"storage_type": kind} if kind != self._archive.storage_type_name:
                logger.warning("The snapshot's archive is in a %s, which this agent does not use", kind)


def _latest_from_user(messages: Messages) -> Message | None:
    return next((message for message in reversed(messages) if message["role"] == "user"), None)


def _own_blocks(message: Message) -> list[Any]:
    return [block for block in message["content"] if "injected" not in block]
