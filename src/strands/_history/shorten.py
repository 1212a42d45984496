"""Cutting the middle out of long content, for when removing whole messages will not do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .pins import is_pinned

if TYPE_CHECKING:
    from ..types.content import Messages

_RESULT_EDGE = 200
_TEXT_EDGE = 2000
_GAP = r"\[truncated: \d+ chars removed\]"


def shorten_oldest_results(messages: Messages) -> bool:
    """Shorten the tool results of the oldest unpinned message that has long text or images in them."""
    for index, message in enumerate(messages):
        content = message["content"]
        shortened = [_shorter_result(block) if "toolResult" in block else block for block in content]
        if shortened != content and not is_pinned(messages, index):
            content[:] = shortened
            return True
    return False


def shorten_longest_texts(messages: Messages, count: int) -> int:
    """Take at least half out of each of the `count` longest unpinned texts, and return how many there were."""
    places = sorted(_long_texts(messages), key=lambda place: -len(place[0]))[:count]
    for text, content, at, inner in places:
        short = _without_middle(text, min(_TEXT_EDGE, len(text) // 4))
        block = content[at]
        if inner is None:
            content[at] = {**block, "text": short}
        else:
            items = list(block["toolResult"]["content"])
            items[inner] = {**items[inner], "text": short}
            content[at] = {**block, "toolResult": {**block["toolResult"], "content": items}}
    return len(places)


def _long_texts(messages: Messages) -> Iterator[tuple[str, list[Any], int, int | None]]:
    """Yield each text with its content list, its block's position and, inside a tool result, its own."""
    for index, message in enumerate(messages):
        if is_pinned(messages, index):
            continue
        content = message["content"]
        for at, block in enumerate(content):
            if _worth_cutting(block.get("text", ""), _TEXT_EDGE):
                yield block["text"], content, at, None
            elif "toolResult" in block:
                for inner, item in enumerate(block["toolResult"].get("content", ())):
                    if _worth_cutting(item.get("text", ""), _TEXT_EDGE):
                        yield item["text"], content, at, inner


def _shorter_result(block: Any) -> Any:
    items = block["toolResult"].get("content")
    if not items:
        return block
    return {**block, "toolResult": {**block["toolResult"], "content": [_shorter_item(item) for item in items]}}


def _shorter_item(item: Any) -> Any:
    if "image" in item:
        size = len(item["image"].get("source", {}).get("bytes") or b"")
        return {"text": f"[image: {item['image'].get('format', 'unknown')}, {size} bytes]"}
    if _worth_cutting(item.get("text", ""), 2 * _RESULT_EDGE):
        return {**item, "text": _without_middle(item["text"], _RESULT_EDGE)}
    return item


def _worth_cutting(text: str, limit: int) -> bool:
    # A text too long to be one of our own cuts may merely quote the marker.
    return len(text) > limit and (len(text) > 2 * _TEXT_EDGE + 100 or not re.search(_GAP, text))


def _without_middle(text: str, edge: int) -> str:
    gap = f"... [truncated: {len(text) - 2 * edge} chars removed] ..."
    return "\n\n".join((text[:edge] + "...", gap, "..." + text[-edge:]))
