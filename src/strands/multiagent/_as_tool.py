"""A Graph or Swarm as a tool."""

from __future__ import annotations

from functools import partial
from typing import Any

from .._base.codec import digest_of
from ..agent._as_tool import AgentAsTool
from ..interrupt._attempt import Attempt
from ..interrupt._call_state import users_part
from ..tools._call_site import error_result
from ..types.tools import ToolResult
from ._results import Status


class TeamAsTool(AgentAsTool):
    """The model reads each node's reply after the node's id."""

    def result_for(self, call_id: str, result: Any) -> ToolResult:
        if result.status == Status.COMPLETED:
            return {"toolUseId": call_id, "status": "success", "content": [{"text": str(result)}]}
        return error_result(call_id, f"{self.tool_name!r} did not finish. This is how far it got:\n{result}")

    def _state_for(self, given: dict[str, Any], current: Attempt | None) -> dict[str, Any]:
        """Nodes talk through this dict, and nobody else has it. So the call record keeps their writes."""
        if current is None:
            return given
        own, record = {**given}, current.record
        for key, write in (record.writes() if record.writes else {}).items():
            if key in given and digest_of(given[key]) != write["was"]:
                continue  # The caller says something new.
            if "value" in write:
                own[key] = write["value"]
            else:
                own.pop(key, None)
        record.writes = partial(_writes, own, given)
        return own


def _writes(own: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    now = users_part(own)
    changed = [key for key in {**given, **now} if key not in given or key not in now or given[key] is not now[key]]
    return {
        key: {"was": digest_of(given[key]) if key in given else None, **({"value": now[key]} if key in now else {})}
        for key in changed
    }
