"""Tools, prompts and resources from Model Context Protocol servers."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .mcp_agent_tool import MCPAgentTool
    from .mcp_client import MCPClient
    from .mcp_tasks import (
        MCPCallToolResult,
        MCPCancelTaskResult,
        MCPCreateTaskResult,
        MCPGetTaskResult,
        MCPInputRequest,
        MCPInputRequests,
        MCPInputResponse,
        MCPInputResponses,
        MCPTask,
        MCPTaskError,
        MCPTaskStatus,
        MCPUpdateTaskResult,
        TasksConfig,
    )
    from .mcp_types import (
        MCPClientCredentials,
        MCPServerConfig,
        MCPTransport,
        ToolFilters,
        ToolsChanged,
        ToolsChangedCallback,
    )

__all__ = [
    "MCPAgentTool",
    "MCPCallToolResult",
    "MCPCancelTaskResult",
    "MCPClient",
    "MCPClientCredentials",
    "MCPCreateTaskResult",
    "MCPGetTaskResult",
    "MCPInputRequest",
    "MCPInputRequests",
    "MCPInputResponse",
    "MCPInputResponses",
    "MCPServerConfig",
    "MCPTask",
    "MCPTaskError",
    "MCPTaskStatus",
    "MCPTransport",
    "MCPUpdateTaskResult",
    "TasksConfig",
    "ToolFilters",
    "ToolsChanged",
    "ToolsChangedCallback",
]

_HOMES = {
    ".mcp_agent_tool": ["MCPAgentTool"],
    ".mcp_client": ["MCPClient"],
    ".mcp_types": [
        "MCPClientCredentials",
        "MCPServerConfig",
        "MCPTransport",
        "ToolFilters",
        "ToolsChanged",
        "ToolsChangedCallback",
    ],
}
_HOMES[".mcp_tasks"] = [name for name in __all__ if not any(name in names for names in _HOMES.values())]

__getattr__ = lazy_exports(__name__, _HOMES)
