"""Old names that still work, with a warning."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from .._base.replay import load


def moved_names(module: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """Build a module `__getattr__` from a table of old name to the dotted path that replaces it."""

    def resolve(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        package, _, new_name = homes[name].rpartition(".")
        warnings.warn(f"{name} has been moved: import {new_name} from {package}", DeprecationWarning, stacklevel=2)
        return getattr(load(package), new_name)

    return resolve
