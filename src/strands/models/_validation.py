"""Checks on a provider's settings, and the warnings for what it has to ignore."""

import dataclasses
import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from .._base.warn import warn_caller

if TYPE_CHECKING:
    from ..types.tools import ToolChoice
    from .model import CacheConfig


def validate_config_keys(config_dict: Mapping[str, Any], config_class: type) -> None:
    """Warn of settings that the config class does not declare; they are usually misspelled."""
    declared = {name for base in config_class.__mro__ for name in getattr(base, "__annotations__", ())}
    if unknown := config_dict.keys() - declared:
        warn_caller(f"Invalid configuration parameters: {sorted(unknown)}. This provider takes {sorted(declared)}.")


def validate_region(region: str) -> str:
    """Return an AWS region name, or refuse it: it becomes part of a host name that is sent credentials."""
    if isinstance(region, str) and re.fullmatch(r"[a-z]{2}(?:-[a-z]+)+-[0-9]+", region):
        return region
    raise ValueError(f"invalid AWS region: {region!r}. Give a name such as 'us-west-2'.")


def warn_on_tool_choice_not_supported(tool_choice: "ToolChoice | None") -> None:
    if tool_choice:
        warn_caller("A ToolChoice was provided to this provider, which cannot send one. The model chooses for itself.")


def warn_on_cache_config_not_supported(
    cache_config: "CacheConfig | None", provider: str, *, supported: Collection[str] = ()
) -> None:
    """Warn of the cache settings that were changed from their defaults to no effect."""
    if cache_config is None:
        return
    changed = {
        item.name for item in dataclasses.fields(cache_config) if getattr(cache_config, item.name) != item.default
    }
    if ignored := changed.difference(supported):
        warn_caller(f"cache_config fields {sorted(ignored)} have no effect on {provider}.")


def warn_on_deprecated_cache_tools(config_dict: Mapping[str, Any]) -> None:
    if config_dict.get("cache_tools"):
        warn_caller("cache_tools is deprecated. Set tools_ttl in the CacheConfig.", DeprecationWarning)
