"""Tools with a hand-written spec, and the checks on a tool's name."""

import re
from typing import Any

from .._base.bridge import run_in_thread
from .._base.settle import settled
from ..types._events import ToolResultEvent
from ..types.tools import AgentTool, ToolGenerator, ToolResult, ToolSpec, ToolUse
from ._function_tool import FunctionTool
from ._specs import normalize_schema, normalize_tool_spec

__all__ = [
    "AgentTool",
    "InvalidToolUseNameException",
    "PythonAgentTool",
    "ToolResult",
    "ToolSpec",
    "ToolUse",
    "normalize_schema",
    "normalize_tool_spec",
    "validate_tool_use",
    "validate_tool_use_name",
]

_NAME = re.compile(r"[A-Za-z0-9_-]+")
_MAX_NAME_LENGTH = 64


class InvalidToolUseNameException(Exception):
    """A model asked for a tool by a name that no tool can have."""


def validate_tool_use_name(tool: ToolUse) -> None:
    """Raise `InvalidToolUseNameException` unless the name is 1 to 64 ASCII letters, digits, `_` or `-`.

    Args:
        tool: The `toolUse` block of a model's reply.

    Raises:
        InvalidToolUseNameException: The name is missing, too long, or has other characters than those allowed.
    """
    name = tool.get("name")
    if name is None:
        raise InvalidToolUseNameException("tool name missing")
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidToolUseNameException(f"tool_name=<{name}> | invalid tool name pattern")
    if len(name) > _MAX_NAME_LENGTH:
        raise InvalidToolUseNameException(f"tool_name=<{name}> | invalid tool name length: over {_MAX_NAME_LENGTH}")


def validate_tool_use(tool: ToolUse) -> None:
    """Check a model's request. Only the name is checked here: the input is the tool's to judge.

    Args:
        tool: The `toolUse` block of a model's reply.

    Raises:
        InvalidToolUseNameException: The name is missing, too long, or has other characters than those allowed.
    """
    validate_tool_use_name(tool)


class PythonAgentTool(FunctionTool):
    """Calls `tool_func(tool_use, **invocation_state)`, sync or async, which returns a whole `ToolResult`."""

    @property
    def tool_type(self) -> str:
        return "python"

    async def stream(self, tool_use: ToolUse, invocation_state: dict[str, Any], **kwargs: Any) -> ToolGenerator:
        if self.blocking:
            outcome = await run_in_thread(self._tool_func, tool_use, **invocation_state)
        else:
            outcome = self._tool_func(tool_use, **invocation_state)
        yield ToolResultEvent(await settled(outcome))
