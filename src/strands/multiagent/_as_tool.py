"""A Graph or Swarm as a tool."""

from __future__ import annotations

from typing import Any

from ..agent._as_tool import AgentAsTool
from ..tools._call_site import error_result
from ..types.tools import ToolResult
from ._results import Status


class TeamAsTool(AgentAsTool):
    """The model reads each node's reply after the node's id."""

    def result_for(self, call_id: str, result: Any) -> ToolResult:
        if result.status == Status.COMPLETED:
            return {"toolUseId": call_id, "status": "success", "content": [{"text": str(result)}]}
        return error_result(call_id, f"{self.tool_name!r} did not finish. This is how far it got:\n{result}")
