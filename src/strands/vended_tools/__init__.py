"""Ready-made tools that work in the agent's sandbox."""

import warnings
from typing import Any

# Not lazy: `shell` and `file_editor` also name subpackages, and the tools have to win whatever is imported first.
from ._bash import bash as _bash_tool
from ._bash import make_bash as make_bash
from .file_editor import file_editor, make_file_editor
from .shell import make_shell, shell

__all__ = ["file_editor", "make_file_editor", "make_shell", "shell"]


def __getattr__(name: str) -> Any:
    if name != "bash":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    warnings.warn("bash is deprecated: the same tool is now called shell", DeprecationWarning, stacklevel=2)
    return _bash_tool
