"""The base of tools that wrap a Python function."""

import inspect
from collections.abc import Callable
from typing import Any

from ..types.tools import AgentTool, ToolSpec


class FunctionTool(AgentTool):
    """A function, with a fixed name and a spec that may be replaced."""

    def __init__(self, tool_name: str, tool_spec: ToolSpec, tool_func: Callable[..., Any]) -> None:
        super().__init__()
        self._tool_name = tool_name
        self._tool_spec = tool_spec
        self._tool_func = tool_func
        self.blocking = not (inspect.iscoroutinefunction(tool_func) or inspect.isasyncgenfunction(tool_func))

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
