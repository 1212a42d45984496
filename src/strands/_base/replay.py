"""What lets the loop run inside a Temporal workflow, where a replay has to do what the first run did.

Nothing here imports Temporal. It is noticed once the program has.
"""

import itertools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

# A workflow's sandbox swaps `sys.modules` for a table of its own.
_process_modules = sys.modules

_draws: WeakKeyDictionary[Any, Iterator[int]] = WeakKeyDictionary()


loaded: Callable[[str], ModuleType | None] = _process_modules.get
"""Gives a module if the process has imported it."""


def load(name: str) -> ModuleType:
    """Import a module for the whole process.

    In the sandbox, `importlib.import_module` would make a second copy, whose classes differ from the first one's.
    """
    unsafe = getattr(loaded("temporalio.workflow"), "unsafe", None)
    with nullcontext() if unsafe is None else unsafe.imports_passed_through():
        module = __import__(name, fromlist=["__name__"])
    return loaded(name) or module


def running_workflow() -> ModuleType | None:
    """Give the `temporalio.workflow` API, if the caller is workflow code."""
    workflow = _process_modules.get("temporalio.workflow")
    # Another thread may be in the middle of importing it.
    return workflow if workflow is not None and getattr(workflow, "in_workflow", bool)() else None


def unique_hex() -> str:
    """Give 32 hex digits that nothing else has, and that a replay gives again."""
    if (workflow := running_workflow()) is None:
        return os.urandom(16).hex()
    from asyncio import get_running_loop
    from hashlib import sha256

    # Not from `workflow.random()`: that would shift the numbers of workflows that began under another SDK release.
    draw = next(_draws.setdefault(get_running_loop(), itertools.count()))
    return sha256(f"{workflow.random_seed()}:{draw}".encode()).hexdigest()[:32]
