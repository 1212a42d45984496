"""The warning for this package's former names."""

from .._base.warn import warn_caller


def warn_renamed(old: str, new: str) -> None:
    warn_caller(f"{old} is deprecated: its name is now {new}", DeprecationWarning)
