"""A tool with which the model waits."""

from .sleep import make_sleep, sleep

__all__ = ["make_sleep", "sleep"]
