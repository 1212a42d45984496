"""Cache points as the `cache_control` marks that LiteLLM passes on to Claude."""

from collections.abc import Iterable, Iterator

from .._cache_points import CachePlan, cache_control, surplus_points
from .content import Block, Json, text_part

_MARK = "cache_control"


def marked_system_messages(blocks: Iterable[Block]) -> list[Json]:
    parts: list[Json] = []
    for block in blocks:
        if "text" in block:
            parts.append(text_part(block["text"]))
        elif "cachePoint" in block:
            mark_latest(block["cachePoint"], iter([{"content": parts}]))
    return [{"role": "system", "content": parts}] if parts else []


def mark_latest(point: Block, messages: Iterator[Json]) -> None:
    """Mark the end of the first of these messages that has any content."""
    if message := next((message for message in messages if message.get("content")), None):
        if isinstance(message["content"], str):
            message["content"] = [text_part(message["content"])]
        message["content"][-1][_MARK] = cache_control(point.get("ttl"))


def finish_marks(request: Json, plan: CachePlan | None) -> None:
    """Mark the tools, and take off the marks that are too many. Both may come from `params`, so copies are changed."""
    tools = request["tools"] = [dict(tool) for tool in request["tools"]]
    messages = request["messages"] = [_own_parts(message) for message in request["messages"]]
    unasked = None
    if plan and plan.tools.enabled and tools:
        tools[-1][_MARK] = cache_control(plan.tools.ttl)
        unasked = len(_marked(tools)) - 1 if plan.tools_by_default else None

    prefix = _marked(tools) + _marked_parts(message for message in messages if message["role"] == "system")
    conversation = _marked_parts(message for message in messages if message["role"] != "system")
    marked = prefix + conversation
    for index in surplus_points(_ttls(prefix), _ttls(conversation), quiet=unasked):
        del marked[index][_MARK]


def _own_parts(message: Json) -> Json:
    content = message.get("content")
    return {**message, "content": [dict(part) for part in content]} if isinstance(content, list) else message


def _marked(items: Iterable[Json]) -> list[Json]:
    return [item for item in items if item.get(_MARK)]


def _marked_parts(messages: Iterable[Json]) -> list[Json]:
    lists = (message["content"] for message in messages if isinstance(message.get("content"), list))
    return _marked(part for parts in lists for part in parts)


def _ttls(items: list[Json]) -> list[str | None]:
    return [item[_MARK].get("ttl") for item in items]
