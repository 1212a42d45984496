"""The plugin that connects an agent to memory stores."""

from __future__ import annotations

import asyncio
import logging
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.bridge import loop_ends_with_call
from ..hooks.events import AfterInvocationEvent, MessageAddedEvent
from ..hooks.registry import HookOrder
from ..injection._delivery import injection_middleware
from ..middleware.stages import InvokeModelStage
from ..plugins.plugin import Plugin
from ..types.exceptions import AggregateMemoryError
from ._reminder import DEFAULT_MAX_ENTRIES, remind
from ._spans import traced
from ._stores import Stores, extraction_plan, offers
from ._tasks import finished, outcomes
from ._tools import add_tool, search_tool
from .extraction._backlog import Backlog
from .extraction.types import ExtractionTriggerContext

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..types.tools import AgentTool
    from .types import (
        MemoryAddOptions,
        MemoryAddToolConfig,
        MemoryEntry,
        MemoryInjectionConfig,
        MemoryManagerConfig,
        MemorySearchOptions,
        MemoryStore,
        MemoryToolConfig,
    )

__all__ = ["DEFAULT_MAX_ENTRIES", "DEFAULT_MAX_SEARCH_RESULTS", "MemoryManager"]

logger = logging.getLogger(__name__)

DEFAULT_MAX_SEARCH_RESULTS = 3


class MemoryManager(Plugin):
    """Lets an agent search and write stores, reminds it from them, and saves its conversations to those that ask.

    Each of the three settings takes `False` for off, `True` for the defaults, or a dict.

    Args:
        stores: At least one, each with its own name.
        search_tool_config: The `search_memory` tool.
        add_tool_config: The `add_memory` tool.
        injection: The search before a model call, whose results go into that call alone.
    """

    name = "strands:memory-manager"

    def __init__(
        self,
        stores: list[MemoryStore],
        search_tool_config: MemoryToolConfig | bool = True,
        add_tool_config: MemoryAddToolConfig | bool = False,
        injection: MemoryInjectionConfig | bool = True,
    ) -> None:
        super().__init__()
        self._stores = Stores(stores)
        self._plans = [plan for store in self._stores.readers() if (plan := extraction_plan(store))]
        self._unsaved: dict[Backlog, None] = {}
        self._writes: set[asyncio.Future[Any]] = set()
        self._reminding = None
        if (config := _settings(injection)) is not None:
            self._reminding = injection_middleware(partial(remind, self.search, config), trigger=config.get("trigger"))
        self.tools.extend(self._make_tools(_settings(search_tool_config), _settings(add_tool_config)))

    async def init_agent(self, agent: Agent) -> None:
        for store in self._stores.readers():
            if offers(store, "initialize"):
                await store.initialize()
        if self._plans:
            self._extract_from(agent)
        if self._reminding is not None:
            agent.add_middleware(InvokeModelStage.Input, self._reminding)

    async def search(self, query: str, options: MemorySearchOptions | None = None) -> list[MemoryEntry]:
        """Give the matches of each store in turn. A store that fails is logged and left out.

        Args:
            query: What to look for, in plain words.
            options: Which stores to search, and how many entries to take from each.

        Raises:
            ValueError: A named store does not exist.
        """
        options = options or {}
        stores = self._stores.readers(options.get("stores"))
        limit = options.get("max_search_results")
        with traced("search", query, [store.name for store in stores], max_search_results=limit) as report:
            results = await outcomes(_search_one(store, query, limit) for store in stores)
            entries = [entry for result in results if isinstance(result, list) for entry in result]
            report.update(entries=entries, store_failure_count=len(_failures("search", stores, results)))
        return entries

    async def add(self, content: str, options: MemoryAddOptions | None = None) -> None:
        """Write one entry to each chosen store.

        Args:
            content: The fact, in words that make sense by themselves.
            options: Which stores to write to, and any metadata.

        Raises:
            ValueError: A named store does not exist or cannot take it. Nothing was written.
            AggregateMemoryError: Some stores failed. The others have the entry.
        """
        await self._write(content, options or {}, detached=False)

    async def flush(self) -> None:
        """Save whatever has not been saved, whether or not a trigger has fired, and wait for background writes."""
        await outcomes([*(backlog.flush() for backlog in list(self._unsaved)), *map(finished, list(self._writes))])

    async def _write(self, content: str, options: MemoryAddOptions, *, detached: bool) -> None:
        stores = self._stores.writers(options.get("stores"))

        async def write(store: MemoryStore) -> None:
            await store.add(content, options.get("metadata"))

        with traced("add", content, [store.name for store in stores], force_root=detached) as report:
            if failures := _failures("write to", stores, await outcomes(map(write, stores))):
                report["store_failure_count"] = len(failures)
                raise AggregateMemoryError(f"These store writes failed: {', '.join(failures)}", [*failures.values()])

    async def _write_later(self, content: str, options: MemoryAddOptions) -> None:
        task = asyncio.ensure_future(outcomes([self._write(content, options, detached=True)]))
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)
        if loop_ends_with_call():
            await finished(task)

    def _make_tools(self, searching: MemoryToolConfig | None, adding: MemoryAddToolConfig | None) -> list[Any]:
        everywhere = self._stores.readers()
        tools: list[AgentTool] = [] if searching is None else [search_tool(searching, everywhere, self.search)]
        if adding is not None:
            listed = adding.get("stores")
            names = None if listed is None else [each if isinstance(each, str) else each.name for each in listed]
            add, tally = (
                (self.add, "stored") if adding.get("wait_for_writes", True) else (self._write_later, "accepted")
            )
            tools.append(add_tool(adding, self._stores.writers(names), add, tally))
        return tools + [own for store in everywhere if offers(store, "get_tools") for own in store.get_tools()]

    def _extract_from(self, agent: Agent) -> None:
        backlogs = [Backlog(plan, agent.aux_model, self._unsaved) for plan in self._plans]
        for plan, backlog in zip(self._plans, backlogs, strict=True):
            agent.add_hook(backlog.note, MessageAddedEvent)
            for trigger in plan.triggers:
                trigger.attach(ExtractionTriggerContext(agent, backlog.fire))

        async def hold_loop_open(event: AfterInvocationEvent) -> None:
            if loop_ends_with_call():
                await outcomes(backlog.settle() for backlog in backlogs)

        agent.add_hook(hold_loop_open, AfterInvocationEvent, order=HookOrder.SDK_LAST + 1)


def resolve_memory_manager(value: MemoryManager | MemoryManagerConfig | None) -> MemoryManager | None:
    """Read the `memory_manager` argument of an agent."""
    if value is None or isinstance(value, MemoryManager):
        return value
    if not isinstance(value, dict):
        raise ValueError(f'memory_manager must be a MemoryManager or a dict like {{"stores": [...]}}, not {value!r}')
    return MemoryManager(**value)


def _settings(value: Any) -> Any:
    """Give a feature's settings, or None if it is off."""
    if isinstance(value, dict):
        return value
    return {} if value else None


async def _search_one(store: MemoryStore, query: str, limit: int | None) -> list[MemoryEntry]:
    limits = (limit, getattr(store, "max_search_results", None), DEFAULT_MAX_SEARCH_RESULTS)
    found = await store.search(query, {"max_search_results": next(each for each in limits if each is not None)})
    return [replace(entry, store_name=store.name) for entry in found]


def _failures(verb: str, stores: list[MemoryStore], results: list[Any]) -> dict[str, BaseException]:
    failures = {
        store.name: each for store, each in zip(stores, results, strict=True) if isinstance(each, BaseException)
    }
    for name, error in failures.items():
        logger.warning("Could not %s memory store %r: %s", verb, name, error)
    return failures
