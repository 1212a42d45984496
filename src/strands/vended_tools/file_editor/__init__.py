"""A tool that views, creates and edits text files."""

from .file_editor import file_editor, make_file_editor

__all__ = ["file_editor", "make_file_editor"]
