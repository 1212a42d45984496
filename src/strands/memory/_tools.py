"""The tools through which the model reads and writes memory."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from ..tools.decorator import tool
from ..types.exceptions import AggregateMemoryError
from ..types.tools import AgentTool
from ._reminder import Search
from ._tasks import outcomes
from .types import MemoryAddOptions, MemorySearchOptions, MemoryStore, MemoryToolConfig

logger = logging.getLogger(__name__)

SEARCH_TOOL_DESCRIPTION = (
    "Look up what was learned in earlier sessions. Try it before asking the user something they may already have said."
)
ADD_TOOL_DESCRIPTION = (
    "Save something that later sessions should know, such as a lasting preference or a decision. Keep each note short."
)

Add = Callable[[str, MemoryAddOptions], Awaitable[None]]


def search_tool(config: MemoryToolConfig, scope: list[MemoryStore], search: Search) -> AgentTool:
    async def search_memory(
        query: str, max_search_results: int | None = None, stores: list[str] | None = None
    ) -> list[dict[str, Any]]:
        """Search the stores.

        Args:
            query: What you want to know, in a few words.
            max_search_results: At most this many entries from each store.
            stores: Names of the stores to look in. Leave out for all.
        """
        options: MemorySearchOptions = {"stores": _within(scope, stores)}
        if max_search_results is not None:
            if max_search_results < 0:
                raise ValueError(f"max_search_results is a count, so it cannot be {max_search_results}")
            options["max_search_results"] = max_search_results
        return [
            {"content": entry.content, "store_name": entry.store_name}
            | ({"metadata": entry.metadata} if entry.metadata else {})
            for entry in await search(query, options)
        ]

    return _present(search_memory, config, SEARCH_TOOL_DESCRIPTION, scope)


def add_tool(config: MemoryToolConfig, scope: list[MemoryStore], add: Add, tally: str) -> AgentTool:
    """Build the tool. It answers with the number of entries, under the key `tally`."""

    async def add_memory(entries: list[str], stores: list[str] | None = None) -> dict[str, int]:
        """Write to the stores.

        Args:
            entries: The notes. Each holds one fact, and is clear without this conversation.
            stores: Names of the stores to write to. Leave out for all.
        """
        if not entries:
            raise ValueError("There is nothing to save: this tool requires at least one entry")
        names = _within(scope, stores)
        if failed := list(filter(None, await outcomes(add(entry, {"stores": names}) for entry in entries))):
            causes = [cause for error in failed for cause in getattr(error, "errors", [error])]
            reasons = "; ".join(dict.fromkeys(map(str, causes)))
            raise AggregateMemoryError(
                f"Memory failed to add {len(failed)} of {len(entries)} entries: {reasons}", causes
            )
        return {tally: len(entries)}

    return _present(add_memory, config, ADD_TOOL_DESCRIPTION, scope)


def _present(
    function: Callable[..., Any], config: MemoryToolConfig, default: str, scope: list[MemoryStore]
) -> AgentTool:
    lines = [config.get("description") or default]
    described = [f"- {store.name}: {about}" for store in scope if (about := getattr(store, "description", None))]
    if described:
        lines += ["", "Names that `stores` takes, when one of them clearly fits:", *described]
    return tool(function, name=config.get("name"), description="\n".join(lines))


def _within(scope: list[MemoryStore], asked: list[str] | None) -> list[str]:
    """Hold the model's choice of stores to those that the tool may touch."""
    allowed = [store.name for store in scope]
    chosen = [name for name in asked or allowed if name in allowed]
    if not chosen:
        raise ValueError(f"Choose among {allowed}: none of the requested memory stores are available")
    if refused := set(asked or ()).difference(allowed):
        logger.warning("The model named memory stores that its tool may not use: %r", sorted(refused))
    return chosen
