"""Which of a server's tools are offered."""

from re import Pattern

from .mcp_agent_tool import MCPAgentTool
from .mcp_types import ToolFilters, ToolMatcher


def check_filters(filters: ToolFilters | None) -> None:
    """Refuse filters that are mistyped, since those would let through what they were meant to hold back."""
    for key, matchers in (filters or {}).items():
        if key not in ("allowed", "rejected"):
            raise ValueError(f"tool_filters takes 'allowed' and 'rejected', not {key!r}")
        if not isinstance(matchers, list | tuple | set | frozenset) or not all(map(_is_matcher, matchers)):
            raise ValueError(f"tool_filters[{key!r}] must be a list of names, compiled patterns or functions")


def passes(tool: MCPAgentTool, filters: ToolFilters | None) -> bool:
    if not filters:
        return True
    if "allowed" in filters and not any(_matches(tool, matcher) for matcher in filters["allowed"]):
        return False
    return not any(_matches(tool, matcher) for matcher in filters.get("rejected", ()))


def _is_matcher(value: object) -> bool:
    return isinstance(value, str | Pattern) or callable(value)


def _matches(tool: MCPAgentTool, matcher: ToolMatcher) -> bool:
    if isinstance(matcher, str):
        return matcher == tool.mcp_tool.name
    if isinstance(matcher, Pattern):
        return matcher.match(tool.mcp_tool.name) is not None
    return matcher(tool)
