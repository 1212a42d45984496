"""Reading messages as text."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..types.content import Message

CHARS_PER_TOKEN = 4
_MEDIA = ("image", "document", "video", "audio")

Block = Mapping[str, Any]


def text_of(message: Message, separator: str = "\n") -> str:
    """Join a message's own words, without tool traffic or reasoning."""
    return separator.join(block["text"] for block in message["content"] if block.get("text"))


def media_kind(block: Block) -> str | None:
    return next(filter(block.__contains__, _MEDIA), None)


def parts(block: Block) -> list[Any]:
    """Give the items of a tool result, or any other block as its own single part."""
    return list(block["toolResult"].get("content") or ()) if "toolResult" in block else [block]


def readable(block: Block) -> str | None:
    """Give the words in a block or in an item of a tool result, if it has any."""
    match block:
        case {"text": str(text)} | {"summary": {"text": str(text)}} | {"guardContent": {"text": {"text": str(text)}}}:
            return text
        case {"json": value}:
            return json.dumps(value, indent=2, ensure_ascii=False, default=str)
        case {"citationsContent": {"content": inner}} | {"searchResult": {"content": inner}}:
            return "\n".join(filter(None, map(readable, inner)))
    return None


def transcript(messages: Iterable[Message]) -> Iterator[Block]:
    """Retell messages as text, images and documents, which fit in one user message or one tool result."""
    for message in messages:
        yield {"text": f"## {message['role']}"}
        for block in message["content"]:
            yield from retold(block)


def retold(block: Block) -> Iterator[Block]:
    """Like `transcript`, for one block."""
    if call := block.get("toolUse"):
        yield {"text": f"(calls {call['name']} with {json.dumps(call.get('input'), ensure_ascii=False, default=str)})"}
    elif result := block.get("toolResult"):
        yield {"text": "(the tool fails)" if result.get("status") == "error" else "(the tool answers)"}
    for part in parts(block):
        if text := readable(part):
            yield {"text": text}
        elif (kind := media_kind(part)) in ("image", "document"):
            yield {kind: part[kind]}
        elif kind:
            yield {"text": f"({kind}, which cannot be shown here)"}


def head_and_tail(text: str, tokens: int, head_share: float = 0.6) -> str:
    """Keep about so many tokens from the two ends of a text, with a note on what lay between."""
    room = tokens * CHARS_PER_TOKEN
    tail_start = len(text) - room + (head_end := int(room * head_share))
    pieces = text[:head_end], f"[... {tail_start - head_end:,} chars elided ...]", text[tail_start:]
    return min(text, "\n\n".join(filter(None, pieces)), key=len) if tail_start > head_end else text
