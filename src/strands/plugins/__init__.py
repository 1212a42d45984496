"""Plugins: named bundles of hooks and tools."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .decorator import hook
    from .multiagent_plugin import MultiAgentPlugin
    from .plugin import Plugin

__all__ = ["MultiAgentPlugin", "Plugin", "hook"]

__getattr__ = lazy_exports(
    __name__, {".decorator": ["hook"], ".multiagent_plugin": ["MultiAgentPlugin"], ".plugin": ["Plugin"]}
)
