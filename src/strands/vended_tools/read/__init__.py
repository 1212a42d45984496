"""A tool that reads files."""

from .read import make_read, read

__all__ = ["make_read", "read"]
