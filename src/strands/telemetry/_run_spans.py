"""All that the loop knows of tracing. With no provider installed, both functions return None at once.

A start and its end must be called in the same `contextvars.Context`, properly nested.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._switch import tracing_on

if TYPE_CHECKING:
    from typing import Any

    from ..types.content import Messages
    from ..types.tools import AgentTool, ToolUse
    from ._live_spans import RunSpans as RunSpans
    from ._live_spans import ToolSpan as ToolSpan


def start_run(agent: Any, messages: Messages | None, resumed_from: str | None = None) -> RunSpans | None:
    """Open the span of one invocation, linked to the run that paused if `resumed_from` is its traceparent."""
    # Baggage reaches tools and MCP servers even where this process records nothing.
    if not tracing_on() and not getattr(agent, "baggage_attributes", None):
        return None
    from ._live_spans import RunSpans

    return RunSpans(agent, messages or [], resumed_from)


def start_tool(agent: Any, tool_use: ToolUse, tool: AgentTool | None) -> ToolSpan | None:
    """Open the span of one tool call, under whichever span is current."""
    if not tracing_on():
        return None
    from ._live_spans import ToolSpan

    return ToolSpan(agent, tool_use, tool)
