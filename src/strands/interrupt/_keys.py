"""`step`, by which a tool names its calls of sub-agents."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .._base.forks import call_variable
from ._attempt import Attempt, current_attempt, reset_variable

_current_step: ContextVar[tuple[Attempt, list[str]] | None] = call_variable("strands_step", None)


@contextmanager
def step(key: str | int) -> Iterator[None]:
    """Inside this block, a resumed tool's sub-agents are matched by the key and by their order alone.

    Use it where a prompt, or the list that a tool loops over, may change while the tool is paused. It also declares
    that the tool's body is written to run again. Outside a tool, it does nothing.

    Args:
        key: Names one piece of the tool's work, such as an order's id. It has to be the same in every attempt.

    Raises:
        TypeError: The key is neither text nor an integer.

    Example:
        for order in open_orders():
            with step(order.id):
                clerk(f"It is {now()}. Refund {order.id}.")
    """
    if not isinstance(key, (str, int)):
        raise TypeError(f"step takes a string or an integer that names the work, not {key!r}")
    attempt = current_attempt.get()
    if attempt is None:
        yield
        return
    attempt.record.declared = True
    token = _current_step.set((attempt, [*steps_around(attempt), str(key)]))
    try:
        yield
    finally:
        reset_variable(token)


def steps_around(attempt: Attempt) -> list[str]:
    """Give the keys of the attempt's `step` blocks inside which the asking code runs."""
    current = _current_step.get()
    return current[1] if current is not None and current[0] is attempt else []
