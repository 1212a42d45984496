"""All that the loop knows of tracing. While nobody listens, its functions return None at once.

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
    from ._live_spans import TeamSpan as TeamSpan
    from ._live_spans import ToolSpan as ToolSpan


def start_run(agent: Any, messages: Messages | None, resumed_from: str | None = None) -> RunSpans | None:
    """Open the span of one invocation, linked to the run that paused if `resumed_from` is its traceparent."""
    # Baggage reaches tools and MCP servers even where this process records nothing.
    if not tracing_on() and not getattr(agent, "baggage_attributes", None):
        return None
    from ._live_spans import RunSpans

    return RunSpans(agent, messages or [], resumed_from)


def start_team(team: Any, kind: str, resumed_from: str | None) -> TeamSpan | None:
    """Open the span of one call of a Graph or Swarm. The spans of its agents become its children."""
    if not tracing_on():
        return None
    from ._live_spans import TeamSpan

    return TeamSpan(team, kind, resumed_from)


def start_tool(agent: Any, tool_use: ToolUse, tool: AgentTool | None) -> ToolSpan | None:
    """Open the span of one tool call, under whichever span is current."""
    if not tracing_on():
        return None
    from ._live_spans import ToolSpan

    return ToolSpan(agent, tool_use, tool)
