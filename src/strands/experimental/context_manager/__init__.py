"""The old import path of `strands.context_manager`."""

from ... import context_manager as _current
from ..._base.warn import warn_caller
from ...context_manager import *  # noqa: F403
from ...context_manager import ArchiveConfig as StashConfig

__all__ = ["StashConfig"]
__all__ += _current.__all__

warn_caller(
    "strands.experimental.context_manager is deprecated, and has been due for removal since v1.68.0. "
    "The same names are in strands.context_manager.",
    DeprecationWarning,
)
del warn_caller
