"""The base of tools that wrap a Python function."""

import inspect
from collections.abc import Callable
from typing import Any

from ..types.tools import AgentTool, ToolSpec


class _Function:
    """Keeps `blocking` true to a function that users replace. With no `__get__`, reading it costs nothing."""

    def __set__(self, tool: "FunctionTool", function: Callable[..., Any]) -> None:
        vars(tool)["_tool_func"] = function
        tool.blocking = not (inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function))


class FunctionTool(AgentTool):
    """A function, with a fixed name and a spec that may be replaced.

    Args:
        tool_name: The name by which the model calls the tool.
        tool_spec: What the model is told: the name, the description and the input schema.
        tool_func: Does the work. A sync function is run on a thread.
    """

    _tool_func: Any = _Function()

    def __init__(self, tool_name: str, tool_spec: ToolSpec, tool_func: Callable[..., Any]) -> None:
        super().__init__()
        self._tool_name = tool_name
        self._tool_spec = tool_spec
        self._tool_func = tool_func

    @property
    def tool_name(self) -> str:
        return self._tool_name

    @property
    def tool_spec(self) -> ToolSpec:
        """What the model is told. A new spec takes effect at the next model call, and must keep the name."""
        return self._tool_spec

    @tool_spec.setter
    def tool_spec(self, value: ToolSpec) -> None:
        if (name := value.get("name")) != self._tool_name:
            raise ValueError(f"cannot change tool name via tool_spec: {self._tool_name!r} would become {name!r}")
        if missing := [repr(key) for key in ("description", "inputSchema") if key not in value]:
            raise ValueError(f"tool_spec must contain {' and '.join(missing)}")
        self._tool_spec = value

    @property
    def supports_hot_reload(self) -> bool:
        return True
