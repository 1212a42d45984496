"""Taking whole stretches of messages out of a history, and leaving a note in their place.

A span never holds the first message, the last one, the request being worked on, a pinned message, or half of a tool
exchange. So a call that is running or paused always stays.
"""

from __future__ import annotations

import logging
from collections.abc import Container, Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from .._history.boundaries import holds
from .._history.content import parts
from .._history.pins import is_pinned
from ..types.content import _generate_tracking_id
from ._targets import position_of

if TYPE_CHECKING:
    from ..types.content import ContentBlock, Message, Messages
    from ..types.offload import OffloadedBlock, OffloadMethod
    from ._types import ContextState

logger = logging.getLogger(__name__)


def placeholder(method: OffloadMethod, text: str, reference: str | None, tokens: int) -> ContentBlock:
    trace: OffloadedBlock = {"method": method}
    if reference:
        trace["ref"] = reference
        text += f" [ref: {reference}]"
    if tokens:
        trace["tokens"] = tokens
    return {"text": text, "offloaded": trace}


def label(verb: str, what: str | None, tokens: int) -> str:
    details = ", ".join(filter(None, (what, f"~{tokens:,} tokens" if tokens else None)))
    return f"[{verb}: {details}]" if details else f"[{verb}]"


async def size_of(state: ContextState, messages: Messages) -> int:
    """Count the tokens of messages, along with those that their placeholders stand for."""
    items = (item for message in messages for block in message["content"] for item in parts(block))
    gone: int = sum(item["offloaded"].get("tokens", 0) for item in items if "offloaded" in item)
    return gone + await state.agent.model.count_tokens(messages)


def is_note(message: Message) -> bool:
    return all("offloaded" in block or "summary" in block for block in message["content"])


def is_request(message: Message) -> bool:
    return message["role"] == "user" and not holds(message, "toolResult") and not is_note(message)


def as_opener(message: Message) -> Message:
    """Copy a request with a flag that tells it from the user messages that hooks add later in the turn."""
    metadata = message.get("metadata") or {}
    return {**message, "metadata": {**metadata, "custom": {**(metadata.get("custom") or {}), "turn_opener": True}}}


def opener_position(messages: Messages) -> int:
    requests = [at for at, message in enumerate(messages) if is_request(message)]
    flagged = [at for at in requests if ((messages[at].get("metadata") or {}).get("custom") or {}).get("turn_opener")]
    return max(flagged or requests, default=0)


def removable(messages: Messages, allowed: Container[int]) -> list[range]:
    """Give the single messages and tool exchanges that lie wholly within `allowed` and may leave."""
    fixed = {0, len(messages) - 1, opener_position(messages)}
    return [
        step
        for step in _steps(messages)
        if all(at in allowed and at not in fixed and not is_pinned(messages, at) for at in step)
    ]


def spans_of(messages: Messages, steps: list[range]) -> list[Messages]:
    """Join neighbouring steps. A span of nothing but notes is left out, since removing it would gain nothing."""
    joined: list[range] = []
    for step in steps:
        start = joined.pop().start if joined and joined[-1].stop == step.start else step.start
        joined.append(range(start, step.stop))
    spans = (messages[each.start : each.stop] for each in joined)
    return [span for span in spans if not all(map(is_note, span))]


async def replace_span(
    state: ContextState, span: Messages, method: OffloadMethod, text: str, tokens: int, lead: ContentBlock | None = None
) -> bool:
    """Archive a span and put a note where it was. Do nothing if the history no longer holds it."""
    reference = None
    if state.archive is not None:
        try:
            reference = await state.archive.store_removed(span)
        except Exception as error:
            logger.warning("Messages are leaving the context without a copy in the archive: %s", error)
    messages = state.messages
    start = position_of(messages, span[0])
    if not start or messages[start : (end := start + len(span))] != span or end >= len(messages):
        return False
    note = [*([lead] if lead else []), placeholder(method, text, reference, tokens)]
    messages[start - 1 : end + 1] = _bridged(messages[start - 1], note, messages[end])
    return True


def _steps(messages: Messages) -> Iterator[range]:
    start = 0
    for at in range(1, len(messages) + 1):
        if at == len(messages) or not holds(messages[at], "toolResult"):
            yield range(start, at)
            start = at


def _bridged(before: Message, note: list[Any], after: Message) -> Messages:
    """Place a note between two messages so that the roles still take turns."""
    if before["role"] == after["role"]:
        other: Any = "assistant" if before["role"] == "user" else "user"
        return [before, {"role": other, "content": note, "tracking_id": _generate_tracking_id()}, after]
    if before["role"] == "assistant":
        return [{**before, "content": [*before["content"], *note]}, after]
    # Providers want their own summary first of all, and reasoning ahead of any text.
    thoughts = list(takewhile(lambda block: "reasoningContent" in block, after["content"]))
    return [before, {**after, "content": [*note[:-1], *thoughts, note[-1], *after["content"][len(thoughts) :]]}]
