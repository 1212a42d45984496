"""Where cache points go in a request, and how long they live. Nothing here changes its arguments.

Providers read a request in the order tools, system prompt, messages. They take four points, and refuse a point
that outlives an earlier one.
"""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar

from .._base.warn import warn_caller
from ..types.content import CachePoint, Messages
from ._outgoing import latest_user_index

if TYPE_CHECKING:
    from .model import CacheConfig, CacheToolsConfig

logger = logging.getLogger(__name__)

MAX_CACHE_POINTS = 4
KEEP: Final = "<keep>"

_SHORT, _LONG = "5m", "1h"  # No TTL means the short one. Other durations are passed on unchecked.
_Block = TypeVar("_Block", bound=Mapping[str, Any])


class Section(NamedTuple):
    """Whether one part of a request gets a point, and the TTL of any point in it."""

    enabled: bool
    ttl: str | None


class CachePlan(NamedTuple):
    """A `CacheConfig`, resolved. `tools_by_default` says that nobody asked for the tools' point."""

    tools: Section
    system: Section
    messages: Section
    tools_by_default: bool


def plan_cache(
    config: "CacheConfig", cache_tools: "str | CacheToolsConfig | None" = None, *, warn: bool = True
) -> CachePlan:
    """Give each section its TTL. An inherited one yields to the TTLs that were set for a section by name.

    Raises:
        ValueError: The TTLs set by name are out of order.
    """
    tools: dict[str, bool | str | None] = {"tools_ttl": config.tools_ttl}
    if config.tools_ttl is None and cache_tools:
        tools = {"cache_tools": getattr(cache_tools, "ttl", None) or True}
    settings = tools | {"system_prompt_ttl": config.system_prompt_ttl, "messages_ttl": config.messages_ttl}
    names = list(settings)

    # Every section up to the last long one must be long, and every one from the first short one, short.
    last_long = max((index for index, name in enumerate(names) if settings[name] == _LONG), default=-1)
    first_short = min((index for index, name in enumerate(names) if settings[name] == _SHORT), default=len(names))
    if first_short < last_long:
        raise ValueError(
            f"{_label(names[first_short])}=<{_SHORT}> is shorter than {_label(names[last_long])}=<{_LONG}>. "
            "Order the TTLs so that none grows from tools to system prompt to messages."
        )

    sections = []
    for index, (name, setting) in enumerate(settings.items()):
        ttl = setting if isinstance(setting, str) and setting else config.ttl or None
        if setting is not False and index < last_long and ttl in (None, _SHORT):
            if setting is not None and warn:
                warn_caller(
                    f"raised the inherited cache ttl of {name} to {_LONG}, to last as long as {names[last_long]}"
                )
            ttl = _LONG
        elif setting is not False and index > first_short and ttl == _LONG:
            if warn:
                warn_caller(
                    f"lowered the inherited cache ttl of {name} to {_SHORT}, not to outlive {names[first_short]}"
                )
            ttl = _SHORT
        sections.append(Section(setting is not False, ttl))
    return CachePlan(sections[0], sections[1], sections[2], tools_by_default=settings[names[0]] is None)


def check_cache_config(config: Mapping[str, Any]) -> None:
    """Refuse a provider's settings if their TTLs are out of order."""
    if config.get("cache_config"):
        plan_cache(config["cache_config"], config.get("cache_tools"))


def cache_point(ttl: str | None) -> CachePoint:
    return {"type": "default", "ttl": ttl} if ttl else {"type": "default"}


def cache_control(ttl: str | None) -> dict[str, Any]:
    """Give a cache point in the form of Anthropic's API."""
    return {**cache_point(ttl), "type": "ephemeral"}


def mark_system(blocks: Sequence[_Block] | None, section: Section) -> list[_Block]:
    """End a system prompt with a point, unless it has its own. Those that lack a TTL get the section's."""
    marked: list[Any] = list(blocks or ())
    if marked and section.enabled and not any("cachePoint" in block for block in marked):
        marked.append({"cachePoint": cache_point(None)})
    return [with_ttl(b, b["cachePoint"].get("ttl") or section.ttl) if b.get("cachePoint") else b for b in marked]


def mark_messages(
    messages: Messages, section: Section, dynamic_trailing_blocks: int = 0, avoid_documents: bool = False
) -> Messages:
    """Put a point after the lasting part of the user's last message, unless that has its own."""
    latest = latest_user_index(messages)
    if latest < 0 or not section.enabled:
        return messages
    content = list(messages[latest]["content"])
    position = len(content) - dynamic_trailing_blocks
    if avoid_documents:
        position = before_documents(content, position)
    if position < 1 or any("cachePoint" in block for block in content):
        return messages
    content.insert(position, {"cachePoint": cache_point(section.ttl)})
    marked = list(messages)
    marked[latest] = {**messages[latest], "content": content}
    return marked


def tidy_points(messages: Messages, ttl: str | None = KEEP, avoid_documents: bool = False) -> Messages:
    """Make the points that the caller placed acceptable, and give them all one TTL if that is passed."""
    tidied = list(messages)
    for index, message in enumerate(messages):
        if not any("cachePoint" in block for block in message["content"]):
            continue
        content: list[Any] = []
        for block in message["content"]:
            if "cachePoint" not in block:
                content.append(block)
            elif position := before_documents(content, len(content)) if avoid_documents else len(content):
                content.insert(position, block if ttl == KEEP else with_ttl(block, ttl))
            else:
                logger.warning("removed a cache point with no content ahead of it")
        tidied[index] = {**message, "content": content}
    return tidied


def surplus_points(
    prefix_ttls: Sequence[str | None], conversation_ttls: Sequence[str | None], quiet: int | None = None
) -> set[int]:
    """Choose the points to drop from a request that has too many, as indexes into both lists joined.

    Early points go first, since a later one covers their content. Three are never chosen: the last before the
    conversation, the last in it, and the last long-lived one. Dropping the point at `quiet` gives no warning.
    """
    ttls = [*prefix_ttls, *conversation_ttls]
    last_long = max((index for index, ttl in enumerate(ttls) if ttl == _LONG), default=None)
    spare = [index for index in range(len(ttls) - 1) if index not in (len(prefix_ttls) - 1, last_long)]
    surplus = set(spare[: max(0, len(ttls) - MAX_CACHE_POINTS)])
    if count := len(surplus - {quiet}):
        warn_caller(
            f"count=<{count}>, limit=<{MAX_CACHE_POINTS}> | dropped the earliest cache points to fit the request"
        )
    return surplus


def before_documents(content: Sequence[Mapping[str, Any]], position: int) -> int:
    """Move a position to where Bedrock takes a point: not right after a document, unless that is a PDF."""
    for index in reversed(range(position)):
        if "document" not in content[index] or content[index]["document"].get("format") == "pdf":
            return index + 1
    return 0


def with_ttl(block: Mapping[str, Any], ttl: str | None) -> Any:
    """Copy a cache point's block with another TTL, or none."""
    return {**block, "cachePoint": {**cache_point(ttl), "type": block["cachePoint"].get("type", "default")}}


def _label(setting: str) -> str:
    return setting if setting == "cache_tools" else f"cache_config.{setting}"
