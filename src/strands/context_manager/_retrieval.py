"""The tool that fetches from the archive."""

import base64
from collections.abc import Iterator
from typing import Any

from .._history.content import CHARS_PER_TOKEN, Block, media_kind, readable, retold, transcript
from .._history.lookup import LineRange, look_up
from ..tools.decorator import tool
from ..types.tools import AgentTool
from ._archive import Archive

RETRIEVAL_TOOL_NAME = "retrieve_context"
_MOST_CHARS = 10_000 * CHARS_PER_TOKEN


def retrieval_tool(archive: Archive) -> AgentTool:
    @tool(name=RETRIEVAL_TOOL_NAME, idempotent=True)
    async def retrieve(
        reference: str,
        pattern: str | None = None,
        line_range: LineRange | None = None,
        context_lines: int | None = None,
    ) -> dict[str, Any]:
        """Read something that was cut from this conversation to save space, where a "[ref: ...]" note now stands.

        The original may be long, so prefer `pattern` or `line_range` to fetching all of it.

        Args:
            reference: What follows "ref: " in the note.
            pattern: Show only lines that match this regular expression, and their neighbours.
            line_range: Show only these lines. The first line is 1.
            context_lines: How many neighbours to show on each side of a match; 5 unless set.
        """
        entries = await archive.resolve(reference.strip()) if reference.strip() else []
        items = [item for entry in entries for item in _items(entry)]
        if not items:
            raise ValueError(
                f"reference not found: {reference!r}. If it is copied exactly, the content is gone for good"
            )
        if pattern is None and line_range is None:
            return {"status": "success", "content": list(_within_limit(items))}
        if not (texts := [text for item in items if (text := readable(item))]):
            raise ValueError("This content has no text to search. Ask again with the reference alone")
        found = look_up("\n".join(texts), pattern, line_range, context_lines, _MOST_CHARS)
        return {"status": "success", "content": [{"text": found}]}

    return retrieve


def _items(entry: Any) -> Iterator[Block]:
    """Turn an entry, which is a block or a list of messages, into what a tool result can carry."""
    if isinstance(entry, dict) and "json" in entry:
        yield entry
        return
    for item in transcript(entry) if isinstance(entry, list) else retold(entry):
        kind = media_kind(item)
        if kind and isinstance(encoded := item[kind].get("source", {}).get("bytes"), str):
            yield {kind: {**item[kind], "source": {"bytes": base64.b64decode(encoded)}}}
        else:
            yield item


def _within_limit(items: list[Block]) -> Iterator[Block]:
    room = _MOST_CHARS
    for item in items:
        text = readable(item) or ""
        if len(text) > room:
            yield {"text": f"{text[:room]}\n\n[truncated: use pattern or line_range for the rest]"}
            return
        room -= len(text)
        yield item
