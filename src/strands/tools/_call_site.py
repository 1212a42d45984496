"""What a tool call needs from whoever makes it, and the small pieces that its steps share."""

from __future__ import annotations

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..middleware.stages import ExecuteToolStage

if TYPE_CHECKING:
    from .._base.flow import Emit
    from ..hooks.events import BeforeToolCallEvent
    from ..interrupt._run import Run
    from ..middleware._registry import MiddlewareRegistry
    from ..telemetry.metrics import Trace
    from ..types._invocation_context import InvocationContext
    from ..types.tools import AgentTool, ToolResult

CANCELLED = "Tool execution cancelled"
CANCELLED_BY_HOOK = "Tool cancelled by hook"


@dataclass
class CallSite:
    """The surroundings of a batch of calls, or of a direct one.

    Attributes:
        emit: Takes stream events. None if nobody wants them.
        trace: The cycle under which calls are counted in the agent's metrics.
        extra_tool: A tool for this invocation alone.
        surroundings: What tools and hooks find in the invocation state, such as the agent and its messages.
        keeps_types: `emit` takes the typed events themselves, and not plain dicts.
    """

    run: Run
    middleware: MiddlewareRegistry | None
    invocation_state: dict[str, Any]
    context: InvocationContext | None = None
    emit: Emit | None = None
    trace: Trace | None = None
    extra_tool: AgentTool | None = None
    surroundings: dict[str, Any] | None = None
    keeps_types: bool = False

    def expose(self, invocation_state: dict[str, Any]) -> None:
        """Do this just before user code runs: other agents that share the dict put their own values there."""
        invocation_state.update(self.surroundings or (), agent=self.run.host)

    def show(self, event: dict[str, Any]) -> Awaitable[None]:
        """Emit a typed event as the plain dict that callers get."""
        assert self.emit is not None
        return self.emit(event if self.keeps_types else {**event})

    @property
    def has_middleware(self) -> bool:
        return self.middleware is not None and self.middleware.wraps(ExecuteToolStage)

    def find_tool(self, name: str) -> AgentTool | None:
        if self.extra_tool is not None and name == self.extra_tool.tool_name:
            return self.extra_tool
        return find_tool(self.run.host, name)


def find_tool(agent: Any, name: str) -> AgentTool | None:
    registry = agent.tool_registry
    tool: AgentTool | None = registry.dynamic_tools.get(name)
    return registry.registry.get(name) if tool is None else tool


def chosen_tool(event: BeforeToolCallEvent[Any], requested_name: str) -> AgentTool | None:
    """Give the tool that hooks have settled on: the one that they selected, or else the one that they named."""
    tool, name = event.selected_tool, event.tool_use["name"]
    if name != requested_name and (tool is None or tool.tool_name == requested_name):
        return find_tool(event.agent, name)
    return tool


def error_result(call_id: str, text: str) -> ToolResult:
    return {"toolUseId": call_id, "status": "error", "content": [{"text": text}]}
