"""Cache points, which Anthropic takes as a `cache_control` field on the last block that they cover.

The `mark_` functions change blocks that were made for the request, never the caller's.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..._base.warn import warn_caller
from .._cache_points import CachePlan, Section, cache_control, plan_cache, surplus_points
from .._chat.content import Json
from .._model_info import ModelCapabilities

_MARKABLE = ("text", "image", "document", "tool_use", "tool_result")
_OFF = Section(enabled=False, ttl=None)


class Point(NamedTuple):
    """A point that the caller placed, after so many blocks."""

    position: int
    ttl: str | None


def cache_plan(config: Mapping[str, Any], able: ModelCapabilities) -> CachePlan:
    settings, cache_tools = config.get("cache_config"), config.get("cache_tools")
    if not settings:
        return CachePlan(Section(bool(cache_tools), getattr(cache_tools, "ttl", None)), _OFF, _OFF, False)
    if settings.strategy not in ("auto", "anthropic"):
        warn_caller(f"Nothing is cached: the strategy must be 'auto' or 'anthropic', not {settings.strategy!r}.")
    elif settings.strategy == "auto" and able.prompt_caching == "unsupported":
        warn_caller(
            f"{config.get('model_id')} does not support prompt caching. strategy='anthropic' sends points anyway."
        )
    else:
        return plan_cache(settings, cache_tools)
    return CachePlan(_OFF, _OFF, _OFF, False)


def mark_placed(blocks: list[Json], points: Sequence[Point], default_ttl: str | None = None) -> bool:
    """Tell whether any point had a block ahead of it to sit on. Of two on one block, the later counts."""
    marked = False
    for point in points:
        if block := next((block for block in reversed(blocks[: point.position]) if block["type"] in _MARKABLE), None):
            block["cache_control"] = cache_control(point.ttl or default_ttl)
            marked = True
    return marked


def mark_latest(blocks: list[Json], points: Sequence[Point], section: Section, trailing: int = 0) -> None:
    """Use the caller's points, or else put one ahead of the `trailing` blocks that change with every call."""
    if not mark_placed(blocks, points, section.ttl) and section.enabled:
        mark_placed(blocks, [Point(max(0, len(blocks) - trailing), section.ttl)])


def mark_tools(tools: list[Json], section: Section) -> None:
    if tools and section.enabled:
        tools[-1]["cache_control"] = cache_control(section.ttl)


def unmark_surplus(tools: list[Json], system: list[Json], messages: list[Json], plan: CachePlan) -> None:
    marked_tools = _marked(tools)
    prefix = marked_tools + _marked(system)
    conversation = [block for message in messages for block in message["content"] if "cache_control" in block]
    unasked = len(marked_tools) - 1 if tools and plan.tools_by_default else None
    marked = prefix + conversation
    for index in surplus_points(_ttls(prefix), _ttls(conversation), quiet=unasked):
        del marked[index]["cache_control"]


def _marked(blocks: list[Json]) -> list[Json]:
    return [block for block in blocks if block.get("cache_control")]


def _ttls(blocks: list[Json]) -> list[str | None]:
    return [block["cache_control"].get("ttl") for block in blocks]
