"""Which callers' hooks cover an agent that no tool has called: one that a sub-agent's hook, model or edge calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from .._base.forks import call_variable
from ._attempt import reset_variable

if TYPE_CHECKING:
    from ..hooks.registry import HookRegistry

Inherited = tuple[tuple["HookRegistry", int], ...]
"""The registries of callers, each with its distance."""

inherited_hooks: ContextVar[Inherited] = call_variable("strands_covering", ())


@contextmanager
def acting_for_caller(owner_distance: int) -> Iterator[None]:
    """An inherited hook works for its owner. If it covered the agents that it calls, it would call them for ever."""
    token = inherited_hooks.set(tuple(each for each in inherited_hooks.get() if each[1] > owner_distance))
    try:
        yield
    finally:
        reset_variable(token)
