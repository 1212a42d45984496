"""Whole modules that have left `experimental`."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any


def promoted_to(module: str, home: str) -> Callable[[str], Any]:
    """Build a module `__getattr__` that hands out every public name of `home`, with a warning."""

    def resolve(name: str) -> Any:
        if not name.startswith("_"):
            with suppress(ModuleNotFoundError):  # A submodule here is an alias too, and comes first.
                return import_module(f"{module}.{name}")
            if hasattr(target := import_module(home), name):
                warnings.warn(f"{name} has been moved to production: use {home}", DeprecationWarning, stacklevel=2)
                return getattr(target, name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return resolve
