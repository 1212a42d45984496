"""Attaching plugins to the agent or orchestrator that they extend."""

import inspect
import weakref
from collections.abc import Callable
from typing import Any

from .._base.bridge import run_sync
from ._bundle import HookBundle
from .decorator import events_of


class Installer:
    """The plugins of one host, which owns this object and so is held weakly."""

    def __init__(self, host: Any) -> None:
        self._host = weakref.ref(host)
        self._plugins: dict[str, Any] = {}

    def _install(self, plugin: HookBundle, initialize: Callable[[Any], Any]) -> Any:
        """Initialise the plugin, register its hooks, and return the host."""
        host = self._host()
        if host is None:
            raise ReferenceError(f"cannot add plugin {plugin.name!r}: its host has been garbage collected")
        if plugin.name in self._plugins:
            raise ValueError(f"{plugin.name!r}: plugin already registered. Pass it once, or give each its own name")
        self._plugins[plugin.name] = plugin

        setup = initialize(host)
        if inspect.isawaitable(setup):
            run_sync(lambda: setup)
        for callback in plugin.hooks:
            for event_type in events_of(callback):
                host.add_hook(callback, event_type)
        return host
