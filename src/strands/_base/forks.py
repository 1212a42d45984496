"""What a forked child must not inherit: the call that it was forked in, and the locks and claims of its parent."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


def after_fork(reset: Callable[[], object]) -> None:
    """Have each forked child call `reset` first."""
    if hasattr(os, "register_at_fork"):  # Windows has no fork.
        os.register_at_fork(after_in_child=reset)


def call_variable(name: str, default: T) -> ContextVar[T]:
    """Make a context variable that describes the running call. In a forked child it has its default again."""
    variable = ContextVar(name, default=default)
    after_fork(lambda: variable.set(default))
    return variable


def process_lock() -> threading.RLock:
    """Make a module's lock. A fork waits for it, since the thread that holds it would not exist in the child."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
