"""The command `strands-approvals`."""

from ._main import main

__all__ = ["main"]
