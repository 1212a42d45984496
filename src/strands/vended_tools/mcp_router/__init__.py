"""A tool with which the model connects to permitted MCP servers and calls their tools."""

from .mcp_router import make_mcp_router

__all__ = ["make_mcp_router"]
