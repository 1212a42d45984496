"""Defining, loading and running tools."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .decorator import tool
    from .structured_output import convert_pydantic_to_tool_spec
    from .tool_provider import ToolProvider
    from .tools import InvalidToolUseNameException, PythonAgentTool, normalize_schema, normalize_tool_spec

__all__ = [
    "InvalidToolUseNameException",
    "PythonAgentTool",
    "ToolProvider",
    "convert_pydantic_to_tool_spec",
    "normalize_schema",
    "normalize_tool_spec",
    "tool",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".decorator": ["tool"],
        ".structured_output": ["convert_pydantic_to_tool_spec"],
        ".tool_provider": ["ToolProvider"],
        ".tools": ["InvalidToolUseNameException", "PythonAgentTool", "normalize_schema", "normalize_tool_spec"],
    },
)
