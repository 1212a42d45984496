"""Package exports that load on first use."""

from collections.abc import Callable, Mapping, Sequence
from importlib.util import resolve_name
from typing import Any

from .replay import load


def lazy_exports(package: str, exports: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """Build a module `__getattr__` from a table of relative module path to the names that it defines.

    Any other public name is tried as a submodule, so `strands.types.content` works after `import strands`.
    """
    homes = {name: module for module, names in exports.items() for name in names}

    def resolve(name: str) -> Any:
        if name in homes:
            value = getattr(load(resolve_name(homes[name], package)), name)
            # A test may have patched the home module for now, and its stand-in must not stay here for good.
            if str(getattr(value, "__module__", "strands")).partition(".")[0] in ("strands", "typing", "builtins"):
                setattr(load(package), name, value)
            return value
        if not name.startswith("__"):
            try:
                return load(f"{package}.{name}")
            except ModuleNotFoundError as error:
                if error.name != f"{package}.{name}":
                    raise
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return resolve
