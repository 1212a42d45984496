"""Ready-made tools. Those for files and commands work in the agent's sandbox."""

import importlib
import warnings
from typing import TYPE_CHECKING, Any

# Not lazy: `shell` and `file_editor` also name subpackages, and the tools have to win whatever is imported first.
from ._bash import bash as _bash_tool
from ._bash import make_bash as make_bash
from .edit import edit, make_edit
from .file_editor import file_editor, make_file_editor
from .graph import graph, make_graph
from .handoff_to_user import HANDOFF_INTERRUPT_NAME, handoff_to_user, make_handoff_to_user
from .http_request import http_request, make_http_request
from .mcp_router import make_mcp_router
from .notebook import make_notebook, notebook
from .python_repl import make_python_repl, python_repl
from .read import make_read, read
from .shell import make_shell, shell
from .sleep import make_sleep, sleep
from .stop import make_stop, stop
from .subagent import make_subagent, subagent
from .swarm import make_swarm, swarm
from .web_fetch import make_web_fetch, web_fetch
from .write import make_write, write

if TYPE_CHECKING:
    from .a2a_client import make_a2a_client as make_a2a_client
    from .programmatic_tool_caller import make_programmatic_tool_caller as make_programmatic_tool_caller
    from .programmatic_tool_caller import programmatic_tool_caller as programmatic_tool_caller

# These need an extra, so they load on first use, and `import *` leaves them out.
_NEED_EXTRAS = {
    "make_a2a_client": ".a2a_client",
    "make_programmatic_tool_caller": ".programmatic_tool_caller",
    "programmatic_tool_caller": ".programmatic_tool_caller",
}

__all__ = [
    "HANDOFF_INTERRUPT_NAME",
    "edit",
    "file_editor",
    "graph",
    "handoff_to_user",
    "http_request",
    "make_edit",
    "make_file_editor",
    "make_graph",
    "make_handoff_to_user",
    "make_http_request",
    "make_mcp_router",
    "make_notebook",
    "make_python_repl",
    "make_read",
    "make_shell",
    "make_sleep",
    "make_stop",
    "make_subagent",
    "make_swarm",
    "make_web_fetch",
    "make_write",
    "notebook",
    "python_repl",
    "read",
    "shell",
    "sleep",
    "stop",
    "subagent",
    "swarm",
    "web_fetch",
    "write",
]


def __getattr__(name: str) -> Any:
    if name in _NEED_EXTRAS:
        package = importlib.import_module(_NEED_EXTRAS[name], __name__)
        # The import has bound the subpackage here, under the name that one of its tools has.
        globals().update({each: getattr(package, each) for each in package.__all__})
        return globals()[name]
    if name != "bash":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    warnings.warn("bash is deprecated: the same tool is now called shell", DeprecationWarning, stacklevel=2)
    return _bash_tool
