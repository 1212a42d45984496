"""Ready-made tools. Those for files and commands work in the agent's sandbox."""

import warnings
from typing import Any

# Not lazy: `shell` and `file_editor` also name subpackages, and the tools have to win whatever is imported first.
from ._bash import bash as _bash_tool
from ._bash import make_bash as make_bash
from .edit import edit, make_edit
from .file_editor import file_editor, make_file_editor
from .handoff_to_user import HANDOFF_INTERRUPT_NAME, handoff_to_user, make_handoff_to_user
from .http_request import http_request, make_http_request
from .mcp_router import make_mcp_router
from .notebook import make_notebook, notebook
from .python_repl import make_python_repl, python_repl
from .read import make_read, read
from .shell import make_shell, shell
from .sleep import make_sleep, sleep
from .stop import make_stop, stop
from .web_fetch import make_web_fetch, web_fetch
from .write import make_write, write

__all__ = [
    "HANDOFF_INTERRUPT_NAME",
    "edit",
    "file_editor",
    "handoff_to_user",
    "http_request",
    "make_edit",
    "make_file_editor",
    "make_handoff_to_user",
    "make_http_request",
    "make_mcp_router",
    "make_notebook",
    "make_python_repl",
    "make_read",
    "make_shell",
    "make_sleep",
    "make_stop",
    "make_web_fetch",
    "make_write",
    "notebook",
    "python_repl",
    "read",
    "shell",
    "sleep",
    "stop",
    "web_fetch",
    "write",
]


def __getattr__(name: str) -> Any:
    if name != "bash":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    warnings.warn("bash is deprecated: the same tool is now called shell", DeprecationWarning, stacklevel=2)
    return _bash_tool
