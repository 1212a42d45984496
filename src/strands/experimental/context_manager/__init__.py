"""The old import path of `strands.context_manager`."""

from ...context_manager import *  # noqa: F403
from ...context_manager import ArchiveConfig as StashConfig  # noqa: F401
from ...context_manager._warn import warn_caller

warn_caller(
    "strands.experimental.context_manager is deprecated, and has been due for removal since v1.68.0. "
    "The same names are in strands.context_manager.",
    DeprecationWarning,
)
del warn_caller
