"""The bridge from sync to async code, at the path from which applications import it."""

from ._base.bridge import run_sync as run_async

__all__ = ["run_async"]
