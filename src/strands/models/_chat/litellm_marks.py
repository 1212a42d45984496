"""Cache points for LiteLLM, which takes them as a `cache_control` field on a part, and not as blocks.

A point is first folded into the block that it follows, so the code that writes messages never meets one, and that
includes a subclass's code. Each block then hands its mark to the part that is written for it.
"""

from collections.abc import Iterable
from typing import Any

from ..._base.codec import copy_tree
from .._blocks import is_given_by_location
from .._cache_points import CachePlan, cache_control, surplus_points
from .content import Block, Json, text_part

MARK = "cache_control"


def fold_points(messages: Iterable[Block]) -> list[Any]:
    """Copy a conversation, with each cache point turned into a mark on the last block that is sent before it."""
    folded = []
    anchor: Json | None = None
    for message in messages:
        blocks = [_own_copy(block) for block in message["content"]]
        for position, block in enumerate(blocks):
            if "cachePoint" not in block:
                continue
            target = _sent_last(blocks[:position], blocks[position:]) or anchor
            if target is not None:
                target[MARK] = cache_control(block["cachePoint"].get("ttl"))
        anchor = _sent_last(blocks, []) or anchor
        folded.append({**message, "content": [block for block in blocks if "cachePoint" not in block]})
    return folded


def with_mark_of(source: Block, written: Json) -> Json:
    """Hand the mark of a block, or of a tool result, to what was written for it."""
    return {**written, MARK: source[MARK]} if MARK in source else written


def with_mark_on_last_part(message: Json) -> Json:
    """Move a tool message's mark to its last part. Only the finished message shows which part that is."""
    if MARK not in message or message["role"] != "tool":
        return message
    message = dict(message)
    mark = message.pop(MARK)
    if content := message["content"]:
        *first, last = [text_part(content)] if isinstance(content, str) else content
        message["content"] = [*first, {**last, MARK: mark}]
    return message


def within_mark_limit(request: Json, plan: CachePlan | None) -> Json:
    """Copy a request, adding the plan's mark for the tools and leaving out the marks that Claude has no room for."""
    # Tools and messages may come from the user's `params`, which must not change.
    tools = copy_tree(request["tools"])
    messages = copy_tree(request["messages"])
    marks_tools = plan is not None and plan.tools.enabled and bool(tools)
    if plan is not None and marks_tools:
        tools[-1][MARK] = cache_control(plan.tools.ttl)

    prefix = [tool for tool in tools if tool.get(MARK)]
    unasked = len(prefix) - 1 if plan is not None and marks_tools and plan.tools_by_default else None
    conversation: list[Json] = []
    for message in messages:
        if isinstance(message.get("content"), list):
            section = prefix if message["role"] == "system" else conversation
            section.extend(part for part in message["content"] if part.get(MARK))

    holders = prefix + conversation
    ttls = [holder[MARK].get("ttl") for holder in holders]
    for index in surplus_points(ttls[: len(prefix)], ttls[len(prefix) :], quiet=unasked):
        del holders[index][MARK]
    return {**request, "tools": tools, "messages": messages}


def _own_copy(block: Block) -> Json:
    """Copy every dict that could get a mark."""
    if "toolResult" not in block:
        return dict(block)
    result = block["toolResult"]
    return {**block, "toolResult": {**result, "content": [dict(item) for item in result["content"]]}}


def _sent_last(before: list[Json], after: list[Json]) -> Json | None:
    """Find the dict in `before` that is sent last of those that can hold a mark.

    A message is sent as its tool results, then the media of those results, and then its other blocks.
    """
    if parts := [block for block in before if _becomes_a_part(block)]:
        return parts[-1]
    results = [block["toolResult"] for block in before if "toolResult" in block and block["toolResult"]["content"]]
    items = [item for result in results for item in result["content"]]
    media = [item for item in items if ("image" in item or "document" in item) and not is_given_by_location(item)]
    # A mark on the media would also cover the results that the user put behind the point.
    if media and not any("toolResult" in block for block in after):
        return media[-1]  # type: ignore[no-any-return]
    return results[-1] if results else None


def _becomes_a_part(block: Block) -> bool:
    is_other_kind = block.keys() & {"cachePoint", "reasoningContent", "toolResult", "toolUse"}
    return not is_other_kind and not is_given_by_location(block)
