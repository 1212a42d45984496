"""The events of BidiAgent, for managers that must not load it."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..hooks.registry import HookOrder, HookRegistry


def when_bidi_stops(registry: HookRegistry, callback: Callable[[Any], Any]) -> None:
    """Run the callback when a BidiAgent stops or reconnects, after the hooks that may still change its state."""
    if "strands.bidi.agent" not in sys.modules:  # Then this registry cannot be a BidiAgent's.
        return
    events = import_module("strands.bidi.hooks.events")
    for event_type in (events.BidiAgentStopEvent, events.BidiBeforeConnectionRestartEvent):
        registry.add_callback(event_type, callback, order=HookOrder.SDK_LAST)
