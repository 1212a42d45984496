"""A tool that runs shell commands."""

from .shell import make_shell, shell
from .types import ShellExecutionError, ShellOutput

__all__ = ["ShellExecutionError", "ShellOutput", "make_shell", "shell"]
