"""The small differences between mcp 1.x and 2.x. `_session` has the ones that need a session."""

import importlib
from datetime import timedelta
from typing import Any

from mcp import ClientSession
from mcp.shared import exceptions
from pydantic.alias_generators import to_camel

MCP_V2 = hasattr(ClientSession, "adopt")

MCPError: Any = getattr(exceptions, "MCPError" if MCP_V2 else "McpError")

httpx: Any = importlib.import_module("httpx2" if MCP_V2 else "httpx")
"""The HTTP library that the installed mcp package uses."""


def field(model: Any, name: str) -> Any:
    """Read a field of an mcp model by its 2.x name, or None if this version lacks it."""
    return getattr(model, name if MCP_V2 else to_camel(name), None)


def read_timeout(timeout: timedelta | None) -> Any:
    """Express a timeout as the installed session wants it."""
    return timeout.total_seconds() if MCP_V2 and timeout is not None else timeout


def unwrapped(message: Any) -> Any:
    """Take off the root model that 1.x puts around each union of messages."""
    return getattr(message, "root", message)


def error_code(error: BaseException) -> int | None:
    """Return the JSON-RPC code of a protocol error."""
    return error.error.code if isinstance(error, MCPError) else None
