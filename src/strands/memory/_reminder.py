"""Finding the memories that bear on a model call, and laying them out for it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from html import escape
from typing import TYPE_CHECKING

from .._history.content import text_of
from ..injection._delivery import is_user_turn
from ._spans import traced
from .types import (
    InjectionFormatContext,
    InjectionQueryContext,
    MemoryEntry,
    MemoryInjectionConfig,
    MemorySearchOptions,
)

if TYPE_CHECKING:
    from ..injection.types import InjectionContext

DEFAULT_MAX_ENTRIES = 5

Search = Callable[[str, MemorySearchOptions], Awaitable[list[MemoryEntry]]]


async def remind(search: Search, config: MemoryInjectionConfig, context: InjectionContext) -> str | None:
    limit = config.get("max_entries")
    limit = DEFAULT_MAX_ENTRIES if limit is None else limit
    with traced("inject", max_entries=limit) as report:
        report["injected"] = False
        query = (config.get("query") or _latest_words)(InjectionQueryContext(context.messages))
        entries = (await search(query, {"max_search_results": limit}))[:limit] if query and query.strip() else []
        if not entries:
            return None
        report["format_error"] = True  # Stands only if the next line raises.
        text = (config.get("format") or _as_xml)(InjectionFormatContext(entries))
        report.update(injected=True, entry_count=len(entries), format_error=False)
        return text


def _latest_words(context: InjectionQueryContext) -> str | None:
    """Take the user's request or, in the midst of tool calls, what the model last said."""
    speaker = "user" if is_user_turn(context.messages) else "assistant"
    return next((text_of(each).strip() for each in reversed(context.messages) if each["role"] == speaker), None)


def _as_xml(context: InjectionFormatContext) -> str:
    # Escaped, so that no entry can close the element and pose as the user.
    lines = [
        f'<entry source="{escape(entry.store_name or "")}">{escape(entry.content, quote=False)}</entry>'
        for entry in context.entries
    ]
    return "\n".join(["<memory>", *lines, "</memory>"])
