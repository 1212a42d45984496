"""The built-in extraction triggers."""

from itertools import cycle

from ...hooks.events import AfterInvocationEvent
from ...hooks.registry import HookOrder
from .types import ExtractionTrigger, ExtractionTriggerContext


class InvocationTrigger(ExtractionTrigger):
    """Saves after each invocation."""

    name = "invocation"

    def attach(self, context: ExtractionTriggerContext) -> None:
        _fire_every(1, context)


class IntervalTrigger(ExtractionTrigger):
    """Saves after each `turns` invocations.

    Args:
        turns: How many invocations pass from one save to the next.

    Raises:
        ValueError: It is not a positive int.
    """

    name = "interval"

    def __init__(self, turns: int) -> None:
        if type(turns) is not int or turns <= 0:
            raise ValueError(f"turns must be a positive integer, not {turns!r}")
        self._turns = turns

    def attach(self, context: ExtractionTriggerContext) -> None:
        _fire_every(self._turns, context)


def _fire_every(turns: int, context: ExtractionTriggerContext) -> None:
    turns_left = cycle(reversed(range(turns)))

    def count(event: AfterInvocationEvent) -> None:
        if next(turns_left) == 0:
            context.fire(event.invocation_context)

    context.agent.add_hook(count, AfterInvocationEvent, order=HookOrder.SDK_LAST)
