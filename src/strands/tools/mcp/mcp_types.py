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
        structuredContent: The JSON object that the tool returned beside its content blocks.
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
        client_id: The id under which the authorization server knows this program.
        client_secret: Exchanged for an access token at the authorization server.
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

    Attributes:
        allowed: If given, a tool has to match one of these.
        rejected: A tool that matches one of these is left out, even if it is allowed.
    """

    allowed: list[ToolMatcher]
    rejected: list[ToolMatcher]


class MCPServerConfig(TypedDict, total=False):
    """One entry of an `mcpServers` file.

    Attributes:
        transport: "stdio", "sse" or "streamable-http". By default `command` means the first, and `url` the last.
        disabled: Leave this server out.
        command: The program of a stdio server.
        args: Its arguments.
        env: Variables to add to its environment.
        cwd: Its working directory.
        url: The address of an HTTP server, in place of `command`.
        headers: Sent with each request to `url`.
        auth: OAuth client credentials for `url`.
        prefix: The model sees each tool as `<prefix>_<name>`.
        tool_filters: As for `MCPClient`, but a string is a regular expression.
        application_name: The name by which the client introduces itself.
        application_version: The version that goes with `application_name`.
        continue_on_error: If the server cannot be reached, an agent goes without its tools.
        auto_reconnect: Replace a connection that has dropped. A call that may have reached the server is sent again
            only if the server marks its tool as read-only or idempotent.
        startup_timeout: Seconds within which the server has to finish connecting.
        silence_timeout: Seconds after which requests fail if the server sends nothing and answers no ping.
        tool_timeout: Seconds after which a tool call with no timeout of its own fails.
        elicitation: With "interrupt", a server's question pauses the agent.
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

    def __call__(self, previous_names: list[str], refreshed_tools: list["MCPAgentTool"], **kwargs: Any) -> None:
        """React to the new list, on a worker thread.

        Args:
            previous_names: The names of the tools before the change.
            refreshed_tools: All tools that the client now offers, after its filters.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


ToolsChanged = Callable[[list[str], list["MCPAgentTool"]], None] | ToolsChangedCallback
