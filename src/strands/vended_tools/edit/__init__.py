"""A tool that replaces a passage in a file."""

from .edit import edit, make_edit

__all__ = ["edit", "make_edit"]
