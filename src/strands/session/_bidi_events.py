"""The events of BidiAgent, for managers that must not load it."""

from collections.abc import Callable
from typing import Any

from .._base.replay import load, loaded
from ..hooks.registry import HookOrder, HookRegistry


def when_bidi_stops(registry: HookRegistry, callback: Callable[[Any], Any]) -> None:
    """Run the callback when a BidiAgent stops or reconnects, after the hooks that may still change its state."""
    if loaded("strands.bidi.agent") is None:  # Then this registry cannot be a BidiAgent's.
        return
    events = load("strands.bidi.hooks.events")
    for event_type in (events.BidiAgentStopEvent, events.BidiBeforeConnectionRestartEvent):
        registry.add_callback(event_type, callback, order=HookOrder.SDK_LAST)
