"""Which callers' hooks cover an agent that no tool has called: one that a sub-agent's hook, model or edge calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from .._base.forks import call_variable
from ._pass import restore_pass

if TYPE_CHECKING:
    from ..hooks.registry import HookRegistry

Inherited = tuple[tuple["HookRegistry", int], ...]
"""The registries of callers, each with its distance."""

covering: ContextVar[Inherited] = call_variable("strands_covering", ())


@contextmanager
def acting_for_caller(hops: int) -> Iterator[None]:
    """An inherited hook works for its owner. If it covered the agents that it calls, it would call them for ever."""
    token = covering.set(tuple(each for each in covering.get() if each[1] > hops))
    try:
        yield
    finally:
        restore_pass(token)
