"""The context offloader."""

import logging
from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakKeyDictionary

from typing_extensions import deprecated

from ..._base.settle import settled
from ..._history.content import CHARS_PER_TOKEN, head_and_tail, readable
from ..._history.lookup import LineRange, look_up
from ...hooks.events import AfterToolCallEvent, BeforeModelCallEvent
from ...interrupt._askable import bound_attempt
from ...plugins.plugin import Plugin
from ...storage.storage import Storage as KeyValueStorage
from ...tools.decorator import tool
from ...types.tools import ToolContext, ToolResult
from ._items import is_written, packed, unpacked
from ._shelf import Shelf
from .storage import InMemoryStorage, Storage

if TYPE_CHECKING:
    from ...agent.agent import Agent

logger = logging.getLogger(__name__)

_AFTER_USERS_HOOKS = 70


class ShouldOffload(Protocol):
    """Has the last word on a result that is over the limit. May be async. If it raises, the result is offloaded."""

    def __call__(self, tool_name: str, token_count: int, **kwargs: Any) -> bool | Awaitable[bool]:
        """Return True to offload the result, or False to leave it whole.

        Args:
            tool_name: The tool that gave it.
            token_count: Its size, as the agent's model counts it.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


@deprecated(
    'ContextOffloader is deprecated: Agent(context_manager={"strategies": ["large_tool_offloading"]}) replaces it'
)
class ContextOffloader(Plugin):
    """Swaps a large tool result for a preview and references, before it enters the history.

    Args:
        storage: One of this package's or of `strands.storage`. By default the agent's `storage`, or else memory.
        max_result_tokens: Larger results are offloaded.
        preview_tokens: How much of the result's two ends stays.
        include_retrieval_tool: Give the model `retrieve_offloaded_content`.
        should_offload: Can spare a result.
        evict_after_cycles: Delete content from a `strands.storage` store once it has gone unused this long.

    Raises:
        ValueError: A limit is out of range, or `preview_tokens` is not below `max_result_tokens`.
    """

    name = "context_offloader"

    def __init__(
        self,
        storage: KeyValueStorage | Storage | None = None,
        max_result_tokens: int = 2500,
        preview_tokens: int = 1000,
        *,
        include_retrieval_tool: bool = True,
        should_offload: ShouldOffload | None = None,
        evict_after_cycles: int | None = 20,
    ) -> None:
        _check_limits(max_result_tokens, preview_tokens, evict_after_cycles)
        self._storage = storage
        self._max_result_tokens = max_result_tokens
        self._preview_tokens = preview_tokens
        self._include_retrieval_tool = include_retrieval_tool
        self._should_offload = should_offload
        self._evict_after_cycles = evict_after_cycles
        self._shelves: WeakKeyDictionary[Any, Shelf] = WeakKeyDictionary()
        super().__init__()
        if not include_retrieval_tool:
            self.tools[:] = [each for each in self.tools if each.tool_name != "retrieve_offloaded_content"]

    def init_agent(self, agent: "Agent") -> None:
        agent.add_hook(self._after_tool, AfterToolCallEvent, order=_AFTER_USERS_HOOKS)
        agent.add_hook(self._before_model, BeforeModelCallEvent)

    @tool(context=True, idempotent=True)
    async def retrieve_offloaded_content(
        self,
        reference: str,
        tool_context: ToolContext,
        pattern: str | None = None,
        line_range: LineRange | None = None,
        context_lines: int | None = None,
    ) -> dict[str, Any] | str:
        """Read a tool result that was too large to show. Narrow it down if you can: the whole of it is long.

        Args:
            reference: One of the references listed under the preview.
            pattern: Show only lines that match this regular expression, and their neighbours.
            line_range: Show only these lines. The first line is 1.
            context_lines: How many neighbours to show on each side of a match. Alone, how many opening lines.
        """
        reference = reference.strip()
        try:
            data, content_type = await self._shelf(tool_context.agent).get(reference)
        except KeyError:
            raise ValueError(f"reference not found: {reference!r}. If it is copied exactly, it has expired") from None
        if (pattern, line_range, context_lines) == (None, None, None):
            item = unpacked(data, content_type, reference)
            return str(item["text"]) if "text" in item else {"status": "success", "content": [item]}
        if not is_written(content_type):
            raise ValueError(f"One cannot search binary content ({content_type}). Ask again with the reference alone")
        if pattern is None and line_range is None:
            line_range = {"start": 1, "end": max(context_lines or 0, 1)}
        limit = self._max_result_tokens * CHARS_PER_TOKEN
        return look_up(data.decode(errors="replace"), pattern, line_range, context_lines, limit)

    def _shelf(self, agent: Any) -> Shelf:
        if agent not in self._shelves:
            choices = (self._storage, agent.storage, InMemoryStorage(self._evict_after_cycles))
            self._shelves[agent] = Shelf(
                next(each for each in choices if each is not None), agent, self._evict_after_cycles
            )
        return self._shelves[agent]

    async def _before_model(self, event: BeforeModelCallEvent) -> None:
        await self._shelf(event.agent).next_cycle()

    async def _after_tool(self, event: AfterToolCallEvent) -> None:
        name = event.tool_use.get("name", "")
        result = event.result
        attempt = bound_attempt(event)
        needed_whole = (
            event.cancel_message is not None
            or name == "retrieve_offloaded_content"
            or (attempt is not None and getattr(attempt.run, "results_go_to_code", False))  # No model reads it.
            or getattr(event.selected_tool, "delegate", False) is True  # The result is the agent's own answer.
            or any("searchResult" in item for item in result["content"])  # Citations point into it.
        )
        if needed_whole:
            return
        try:
            tokens = await event.agent.model.count_tokens([{"role": "user", "content": [{"toolResult": result}]}])
            if tokens > self._max_result_tokens and await self._approved(name, tokens):
                event.result = await self._offloaded(result, tokens, self._shelf(event.agent))
        except Exception:
            logger.warning("The result of %r could not be offloaded, and stays whole", name, exc_info=True)

    async def _approved(self, tool_name: str, tokens: int) -> bool:
        try:
            return self._should_offload is None or bool(await settled(self._should_offload(tool_name, tokens)))
        except Exception:
            logger.warning("should_offload failed for %r, so its result is offloaded", tool_name, exc_info=True)
            return True

    async def _offloaded(self, result: ToolResult, tokens: int, shelf: Shelf) -> ToolResult:
        items = result["content"]
        listing = []
        left = []
        for position, item in enumerate(items):
            if stored := packed(item):
                reference = await shelf.put(f"{result['toolUseId']}_{position}", *stored)
                listing.append(f"  {reference} ({stored[1]}, {len(stored[0]):,} bytes)")
            elif "text" not in item:
                left.append(item)
        whole = "\n".join(filter(None, map(readable, items)))
        way = "retrieve_offloaded_content" if self._include_retrieval_tool else "one of your tools"
        sections = (
            f"[Offloaded: {len(items)} blocks, ~{tokens:,} tokens]\n"
            f"Only a part is shown. If that is not enough, pass a reference from the list to {way}.",
            self._preview_tokens and head_and_tail(whole, self._preview_tokens),
            "\n".join(["[Stored references:]", *listing]),
        )
        return {**result, "content": [{"text": "\n\n".join(filter(None, sections))}, *left]}  # type: ignore[arg-type]


def _check_limits(most: int, preview: int, lifetime: int | None) -> None:
    if most <= 0:
        raise ValueError(f"max_result_tokens must be positive, not {most}")
    if preview < 0:
        raise ValueError(f"preview_tokens must be non-negative, not {preview}")
    if preview >= most:
        raise ValueError(
            f"preview_tokens must be less than max_result_tokens, or nothing is saved: {preview} >= {most}"
        )
    if lifetime is not None and (type(lifetime) is not int or lifetime <= 0):
        raise ValueError(f"evict_after_cycles must be a positive integer, or None to keep everything, not {lifetime!r}")
