"""A `CacheConfig` as the fields of servers that cache by themselves and take a key to route by."""

from collections.abc import Collection
from typing import Any

from ..._base.warn import warn_caller
from .._ignored import warn_of_ignored
from ..model import CacheConfig
from .content import Json

CACHE_FIELDS = ("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options")
RETENTIONS = ("in_memory", "24h")
LIFETIMES = ("30m", "12h")  # For the models that take breakpoints.


def key_field(config: CacheConfig | None, agent_metadata: Any) -> Json:
    """Without a key of the user's, the requests of one session share one."""
    if config is None:
        return {}
    session_id = getattr(agent_metadata, "session_id", None)
    key = f"strands-{session_id}" if config.cache_key is None and session_id is not None else config.cache_key
    return {"prompt_cache_key": key} if key else {}


def openai_cache_fields(config: CacheConfig | None, agent_metadata: Any, *, breakpoints: bool = False) -> Json:
    """Give defaults that the user's `params` override, and warn of the settings that have no field."""
    if config is None:
        return {}
    fields = key_field(config, agent_metadata)
    lifetimes = LIFETIMES if breakpoints else ()
    if config.ttl in lifetimes:
        fields["prompt_cache_options"] = {"ttl": config.ttl}
    elif config.ttl in RETENTIONS:
        fields["prompt_cache_retention"] = config.ttl
    elif config.ttl is not None:
        _warn_of_duration("ttl", config.ttl, RETENTIONS + lifetimes)
    if breakpoints and isinstance(config.messages_ttl, str) and config.messages_ttl not in lifetimes:
        _warn_of_duration("messages_ttl", config.messages_ttl, lifetimes)

    placement = ("strategy", "messages_ttl") if breakpoints else ()
    warn_of_ignored("OpenAI", cache_config=config, except_fields=("cache_key", "ttl", *placement))
    return fields


def _warn_of_duration(name: str, value: str, known: Collection[str]) -> None:
    warn_caller(f"cache_config.{name}={value!r} is ignored. For this model OpenAI takes one of {list(known)}.")
