"""A tool that runs Python code."""

from .python_repl import make_python_repl, python_repl

__all__ = ["make_python_repl", "python_repl"]
