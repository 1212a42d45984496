"""Puts cache points into a Converse request."""

import itertools
import logging
from collections.abc import Mapping
from typing import Any

from ..._base.warn import warn_caller
from .._cache_points import (
    MAX_CACHE_POINTS,
    CachePlan,
    Section,
    before_documents,
    cache_point,
    mark_system,
    plan_cache,
    surplus_points,
    with_ttl,
)
from .._model_info import ModelInfo
from .._outgoing import latest_user_index
from .content import Block
from .dialect import Dialect

logger = logging.getLogger("strands.models.bedrock")

Request = dict[str, Any]

_OFF = Section(enabled=False, ttl=None)


class CachePoints:
    """The points that a model's settings ask for.

    Nova and GPT are *narrow*: they take a point only right after text, so none among the tools, and no TTL.
    """

    def __init__(self, config: Mapping[str, Any], dialect: Dialect, info: ModelInfo, *, warn: bool = True) -> None:
        self._config = config
        self._model_id = dialect.model_id
        caching = info.capabilities.prompt_caching
        wanted = config.get("cache_config")
        able = caching == "cache_points" or (caching is None and dialect.claude)
        self._narrow = False
        self._plan = CachePlan(_OFF, _OFF, _OFF, tools_by_default=False)
        if wanted and (able or wanted.strategy == "anthropic"):
            self._plan = plan_cache(wanted, config.get("cache_tools"), warn=warn)
            self._narrow = dialect.caching_nova or (dialect.gpt and able)
        elif wanted and caching != "auto" and warn:
            logger.warning("cache_config has no effect: %s is not known to take cache points", self._model_id)

    def finish(self, request: Request) -> None:
        """Add the point after the tools, and drop the points that are too many for one request."""
        tools_point = self._tools_point() if "toolConfig" in request else None
        if tools_point:
            request["toolConfig"]["tools"].append(tools_point)
        _fit_limit(request, quiet_first=bool(tools_point) and self._plan.tools_by_default)

    def system(self, blocks: list[Any]) -> list[Any]:
        """Give the system prompt with its points."""
        if kind := self._config.get("cache_prompt"):
            warn_caller(
                "cache_prompt is deprecated. Pass a CacheConfig, or end the system prompt with a cachePoint block."
            )
            blocks = [*blocks, {"cachePoint": {"type": kind}}]
        blocks = mark_system(blocks, self._plan.system)
        return [with_ttl(b, self._ttl(b["cachePoint"].get("ttl"))) if b.get("cachePoint") else b for b in blocks]

    def _tools_point(self) -> Block | None:
        wanted, legacy = self._config.get("cache_config"), self._config.get("cache_tools")
        section = self._plan.tools if wanted else Section(bool(legacy), getattr(legacy, "ttl", None))
        if not section.enabled:
            return None
        if self._narrow:
            if not self._plan.tools_by_default:
                warn_caller(
                    f"tools_ttl has no effect on {self._model_id}. The system prompt's cache point covers the tools."
                )
            return None
        kind = (
            getattr(legacy, "type", legacy) if legacy and not (wanted and wanted.tools_ttl is not None) else "default"
        )
        return {"cachePoint": {**cache_point(section.ttl), "type": kind}}

    def conversation(self, messages: list[Any], dynamic_trailing_blocks: int, system_points: int) -> list[Any]:
        """Place the points of messages that were made for this request, and give those that still have content.

        Points left in the history would pile up, so only one that the user's last message holds is heeded.
        """
        if not self._plan.messages.enabled:
            return messages
        latest = latest_user_index(messages)
        content = messages[latest]["content"] if latest >= 0 else []
        placed = next((index for index, block in enumerate(content) if "cachePoint" in block), None)
        if self._narrow and placed is not None and not _after_text(content, placed):
            warn_caller(f"A cachePoint with no text ahead of it was left out, as {self._model_id} would refuse it.")
        if placed is None or (placed == 0 and not self._narrow):
            placed = max(0, len(_without(content)) - dynamic_trailing_blocks)
        for message in messages:
            message["content"] = _without(message["content"])

        turns = [message["content"] for message in reversed(messages) if message["role"] == "user"]
        if self._narrow:
            # These models find an entry only where the request marks it, so earlier turns keep their points.
            spots = [(turn, _after_text(turn, len(turn) if age else placed)) for age, turn in enumerate(turns)]
            room = max(0, MAX_CACHE_POINTS - max(1, system_points))
        else:
            spots, room = [(turn, before_documents(turn, placed)) for turn in turns[:1]], 1
        for turn, position in [spot for spot in spots if spot[1]][:room]:
            turn.insert(position, {"cachePoint": cache_point(self._ttl(self._plan.messages.ttl))})
        return [message for message in messages if message["content"]]

    def _ttl(self, ttl: str | None) -> str | None:
        if ttl and self._narrow:
            warn_caller(f"{self._model_id} takes no cache ttl, so its entries last for Bedrock's standard time.")
            return None
        return ttl


def without_points(request: Request) -> Request:
    bare = {**request, "messages": [{**m, "content": _without(m["content"])} for m in request["messages"]]}
    if "system" in request:
        bare["system"] = _without(request["system"])
    if "toolConfig" in request:
        bare["toolConfig"] = {**request["toolConfig"], "tools": _without(request["toolConfig"]["tools"])}
    return bare


def _without(blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if "cachePoint" not in block]


def _after_text(blocks: list[Block], end: int) -> int:
    return next((index + 1 for index in reversed(range(end)) if "text" in blocks[index]), 0)


def _fit_limit(request: Request, quiet_first: bool) -> None:
    prefix = [*request.get("toolConfig", {}).get("tools", ()), *request["system"]]
    conversation = [block for message in request["messages"] for block in message["content"] if "cachePoint" in block]
    surplus = surplus_points(_ttls(prefix), _ttls(conversation), 0 if quiet_first else None)
    if not surplus:
        return
    numbers = itertools.count()

    def thinned(blocks: list[Block]) -> list[Block]:
        return [block for block in blocks if not block.get("cachePoint") or next(numbers) not in surplus]

    if "toolConfig" in request:
        request["toolConfig"]["tools"] = thinned(request["toolConfig"]["tools"])
    request["system"] = thinned(request["system"])
    # A subclass may have given us the history's own messages, so they are copied and not changed.
    messages = [{**message, "content": thinned(message["content"])} for message in request["messages"]]
    request["messages"] = [message for message in messages if message["content"]]


def _ttls(blocks: list[Block]) -> list[str | None]:
    return [block["cachePoint"].get("ttl") for block in blocks if block.get("cachePoint")]
