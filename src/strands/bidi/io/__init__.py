"""Ready-made inputs and outputs for `BidiAgent.run`."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .configs import ConsoleIOConfig
    from .console import ConsoleIO

__all__ = ["ConsoleIO", "ConsoleIOConfig"]

__getattr__ = lazy_exports(__name__, {".configs": ["ConsoleIOConfig"], ".console": ["ConsoleIO"]})
