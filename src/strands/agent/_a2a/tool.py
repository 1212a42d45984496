"""A remote agent as a tool."""

from contextlib import nullcontext
from typing import Any, cast

from ...tools._call_site import error_result
from ...types._agent_result import AgentResult
from ...types.tools import ToolResult
from .._as_tool import AgentAsTool
from . import TASK_STATE


class RemoteAgentTool(AgentAsTool):
    """Each call is a task of its own, so none waits its turn and there is nothing to reset."""

    def __init__(self, agent: Any, name: str, description: str | None) -> None:
        super().__init__(agent, name, description, cast(Any, nullcontext()), lambda: None)

    def result_for(self, call_id: str, result: AgentResult) -> ToolResult:
        if (state := result.state.get(TASK_STATE, "completed")) != "completed":
            return error_result(call_id, f"The task of {self.tool_name!r} ended as {state}: {str(result).strip()}")
        return super().result_for(call_id, result)
