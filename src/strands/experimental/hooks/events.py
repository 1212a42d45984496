"""Deprecated names of hook events."""

from .._moved import moved_names

__all__: list[str] = []

RENAMED = {
    f"{when}{what}InvocationEvent": f"strands.hooks.{when}{what}CallEvent"
    for when in ("Before", "After")
    for what in ("Tool", "Model")
}

__getattr__ = moved_names(__name__, RENAMED)
