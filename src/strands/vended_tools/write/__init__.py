"""A tool that writes whole files."""

from .write import make_write, write

__all__ = ["make_write", "write"]
