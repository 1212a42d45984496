"""Warnings for what a user passes and a provider cannot act on, so that nothing is ignored in silence."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from .._base.warn import warn_caller

if TYPE_CHECKING:
    from ..types.tools import ToolChoice
    from .model import CacheConfig

# For each deprecated setting, what to write in its place.
_REPLACEMENTS = {"cache_tools": "Set tools_ttl in the CacheConfig."}


def review_settings(settings: Mapping[str, Any], schema: Any) -> None:
    """Warn of each name that is deprecated, or that the `TypedDict` of a provider's settings does not have."""
    known = _names_in(schema)
    unknown = []
    for name, value in settings.items():
        if name not in known:
            unknown.append(name)
        elif value and name in _REPLACEMENTS:
            warn_caller(f"{name} is deprecated. {_REPLACEMENTS[name]}", DeprecationWarning)
    if unknown:
        warn_caller(f"Invalid configuration parameters: {sorted(unknown)}. This provider takes {sorted(known)}.")


def warn_of_ignored(
    provider: str,
    *,
    tool_choice: "ToolChoice | None" = None,
    cache_config: "CacheConfig | None" = None,
    except_fields: Collection[str] = (),
) -> None:
    """Warn of the options that a provider is about to leave out of a request.

    Args:
        provider: The name that the warning gives the provider.
        tool_choice: A choice that the provider has no way to send.
        cache_config: Cache settings. Those that are still at their defaults give no warning.
        except_fields: The fields of `cache_config` that the provider does act on.
    """
    if tool_choice:
        warn_caller("A ToolChoice was provided to this provider, which cannot send one. The model chooses for itself.")
    unused = []
    for field in dataclasses.fields(cache_config) if cache_config else ():
        if field.name not in except_fields and getattr(cache_config, field.name) != field.default:
            unused.append(field.name)
    if unused:
        warn_caller(f"cache_config fields {sorted(unused)} have no effect on {provider}.")


def _names_in(schema: Any) -> set[str]:
    """A subclass of a provider may declare its settings in a plain class, whose bases hold the other names."""
    names: set[str] = set()
    for base in schema.__mro__:
        names.update(getattr(base, "__annotations__", ()))
    return names
