"""Whole modules that have left `experimental`."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .._base.replay import load


def promoted_to(module: str, home: str) -> Callable[[str], Any]:
    """Build a module `__getattr__` that hands out every public name of `home`, with a warning."""

    def resolve(name: str) -> Any:
        if not name.startswith("_"):
            with suppress(ModuleNotFoundError):  # A submodule here is an alias too, and comes first.
                return load(f"{module}.{name}")
            if hasattr(target := load(home), name):
                warnings.warn(f"{name} has been moved to production: use {home}", DeprecationWarning, stacklevel=2)
                return getattr(target, name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return resolve
