"""Agents that listen and speak at once, over a connection that stays open."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from . import agent, hooks, io, models, types
    from .agent import BidiAgent

__all__ = ["BidiAgent", "agent", "hooks", "io", "models", "types"]

__getattr__ = lazy_exports(__name__, {".agent": ["BidiAgent"]})
