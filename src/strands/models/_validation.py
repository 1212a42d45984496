"""Checks on a provider's settings, and the warnings for what it has to ignore."""

import dataclasses
import logging
import re
import sys
import warnings
from collections.abc import Collection, Mapping
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..types.tools import ToolChoice
    from .model import CacheConfig

_PACKAGE = __name__.partition(".")[0]


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the nearest line outside this package, which is where the user can act."""
    frame: FrameType | None = sys._getframe()  # noqa: SLF001 - documented, and far cheaper than `inspect`
    level = 1
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] == _PACKAGE:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def validate_config_keys(config_dict: Mapping[str, Any], config_class: type) -> None:
    """Warn of settings that the config class does not declare; they are usually misspelled."""
    declared = {name for base in config_class.__mro__ for name in getattr(base, "__annotations__", ())}
    if unknown := config_dict.keys() - declared:
        warn(f"Invalid configuration parameters: {sorted(unknown)}. This provider takes {sorted(declared)}.")


def validate_region(region: str) -> str:
    """Return an AWS region name, or refuse it: it becomes part of a host name that is sent credentials."""
    if isinstance(region, str) and re.fullmatch(r"[a-z]{2}(?:-[a-z]+)+-[0-9]+", region):
        return region
    raise ValueError(f"invalid AWS region: {region!r}. Give a name such as 'us-west-2'.")


def warn_on_tool_choice_not_supported(tool_choice: "ToolChoice | None") -> None:
    if tool_choice:
        warn("A ToolChoice was provided to this provider, which cannot send one. The model chooses for itself.")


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
        warn(f"cache_config fields {sorted(ignored)} have no effect on {provider}.")


def warn_on_deprecated_cache_tools(config_dict: Mapping[str, Any]) -> None:
    if config_dict.get("cache_tools"):
        warn("cache_tools is deprecated. Set tools_ttl in the CacheConfig.", DeprecationWarning)


def has_location_source(block: Mapping[str, Any]) -> bool:
    """Tell whether a block refers to stored media instead of holding its bytes."""
    return any(
        "location" in block[kind].get("source", ()) for kind in block.keys() & {"image", "document", "video", "audio"}
    )


def log_skipped_blocks(logger: logging.Logger, skipped: Mapping[str, int]) -> None:
    """Log each reason for leaving blocks out of a request once, with how many it concerned."""
    for reason, count in skipped.items():
        logger.warning("count=<%d> | %s", count, reason)
