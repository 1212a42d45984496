"""The shapes that `MCPClient` takes and returns."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from re import Pattern
from typing import TYPE_CHECKING, Any, Literal, Protocol

from typing_extensions import NotRequired, TypedDict

from ...types.tools import AgentTool, ToolResult

if TYPE_CHECKING:
    from .mcp_agent_tool import MCPAgentTool

MCPTransport = AbstractAsyncContextManager[tuple[Any, ...]]
"""Yields a read stream and a write stream, as the mcp package's transports do. Further items are ignored."""


class MCPToolResult(ToolResult):
    """A tool result with what MCP adds.

    Attributes:
        metadata: The result's `_meta`.
        isError: The tool's own verdict. Absent when the call failed before the tool gave one.
        cancelled: This side gave up the call. The server may have finished it all the same.
        outcomeUnknown: The call was sent, but no usable reply came. The tool may have run.
    """

    structuredContent: NotRequired[dict[str, Any]]
    metadata: NotRequired[dict[str, Any]]
    isError: NotRequired[bool]
    cancelled: NotRequired[Literal[True]]
    outcomeUnknown: NotRequired[Literal[True]]


class MCPClientCredentials(TypedDict):
    """For the OAuth client credentials grant.

    Attributes:
        scopes: Asked for unless the server names its own.
        issuer: The only authorization server that may receive the secret.
    """

    client_id: str
    client_secret: str
    scopes: NotRequired[list[str]]
    issuer: NotRequired[str]


ToolMatcher = str | Pattern[str] | Callable[[AgentTool], bool]


class ToolFilters(TypedDict, total=False):
    """Which tools to offer. `rejected` wins.

    A string is a whole name and a pattern matches from the start, both without the prefix. A function gets the tool.
    """

    allowed: list[ToolMatcher]
    rejected: list[ToolMatcher]


class MCPServerConfig(TypedDict, total=False):
    """One entry of an `mcpServers` file. The keys that are not described here are arguments of `MCPClient`.

    Attributes:
        transport: "stdio", "sse" or "streamable-http". By default `command` means the first, and `url` the last.
        disabled: Leave this server out.
        command: The program of a stdio server.
        args: Its arguments.
        env: Variables to add to its environment.
        cwd: Its working directory.
        tool_filters: As for `MCPClient`, but a string is a regular expression.
    """

    transport: str
    disabled: bool

    command: str
    args: list[str]
    env: dict[str, str]
    cwd: str

    url: str
    headers: dict[str, str]
    auth: MCPClientCredentials

    prefix: str
    tool_filters: ToolFilters
    application_name: str
    application_version: str
    continue_on_error: bool
    auto_reconnect: bool
    startup_timeout: int
    silence_timeout: float | None
    tool_timeout: float | None
    elicitation: Literal["callback", "interrupt"]


class ToolsChangedCallback(Protocol):
    """Hears that a server's tools have changed."""

    def __call__(self, previous_names: list[str], refreshed_tools: list["MCPAgentTool"], **kwargs: Any) -> None: ...


ToolsChanged = Callable[[list[str], list["MCPAgentTool"]], None] | ToolsChangedCallback
