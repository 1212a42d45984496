"""A tool with which the model ends the run."""

from .stop import make_stop, stop

__all__ = ["make_stop", "stop"]
