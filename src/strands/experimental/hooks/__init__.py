"""Deprecated import paths of hook events."""

from .._moved import moved_names
from .events import RENAMED

__all__ = [
    "AfterModelInvocationEvent",
    "AfterToolInvocationEvent",
    "BeforeModelInvocationEvent",
    "BeforeToolInvocationEvent",
]

__getattr__ = moved_names(__name__, RENAMED)
