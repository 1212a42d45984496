"""The bidirectional agent."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .agent import BidiAgent

__all__ = ["BidiAgent"]

__getattr__ = lazy_exports(__name__, {".agent": ["BidiAgent"]})
