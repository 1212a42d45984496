"""The router's commands, and the hook that turns `call_tool` into an ordinary call of the server's tool."""

from __future__ import annotations

import json
import sys
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal
from weakref import WeakKeyDictionary

from ..._base.bridge import run_in_thread
from ...hooks import BeforeToolCallEvent, HookRegistry
from ...interrupt._askable import bound_attempt
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import AgentTool, ToolContext
from ._connections import Connections, check_permitted
from ._connections import MCPRouterToolError as MCPRouterToolError
from .types import MCP_ROUTER_DESCRIPTION as MCP_ROUTER_DESCRIPTION

if TYPE_CHECKING:
    from ...tools.mcp import MCPServerConfig

# After every ordinary hook. The approval gate comes later, so it asks once, and about the server's tool.
_AFTER_OTHER_HOOKS = sys.float_info.max


def make_mcp_router(
    *,
    name: str = "mcp_router",
    description: str | None = None,
    servers: dict[str, MCPServerConfig],
    max_connections: int = 10,
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool with which the model connects to MCP servers, lists their tools and calls them.

    Hooks, policies and approvers see the name and input of each tool that is called through it.

    Args:
        name: The tool's name.
        description: Replaces what the model is told, which by default ends with the servers' names.
        servers: The only servers that the model can reach, by name, as in an `mcpServers` file.
        max_connections: How many connections one agent can hold at a time.

    Raises:
        ValueError: There is no server, or `max_connections` is below 1.
    """
    if not servers:
        raise ValueError("`servers` must not be empty: name the MCP servers that the model may reach")
    if max_connections < 1:
        raise ValueError(f"`max_connections` has to be 1 or more, not {max_connections!r}")
    if description is None:
        description = f"{MCP_ROUTER_DESCRIPTION} The servers are: {', '.join(map(repr, servers))}."
    router = _Router(name, dict(servers), max_connections)

    async def mcp_router(
        command: Literal["connect", "list_connections", "list_tools", "call_tool", "disconnect"],
        tool_context: ToolContext,
        connection_id: str | None = None,
        server_name: str | None = None,
        tool_name: str | None = None,
        arguments: dict[str, Any] | None = None,
    ) -> str:
        """Carry out one command.

        Args:
            command: What to do.
            connection_id: Your name for the connection. Only `list_connections` goes without it.
            server_name: For `connect`: which server.
            tool_name: For `call_tool`: a name that `list_tools` gave.
            arguments: For `call_tool`: that tool's input.
        """
        return await run_in_thread(router.run, tool_context.agent, command, connection_id, server_name, tool_name)

    built = tool(name=name, description=description, context=True)(mcp_router)
    vars(built)["_own_hooks"] = router  # The registry adds these to the agent that gets the tool.
    return built


class _Router:
    """What one router tool does, for any number of agents."""

    def __init__(self, name: str, servers: Mapping[str, MCPServerConfig], max_connections: int) -> None:
        self._name = name
        self._servers = servers
        self._max_connections = max_connections
        self._by_agent: WeakKeyDictionary[Any, Connections] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self._redirect, order=_AFTER_OTHER_HOOKS)

    def run(
        self, agent: Any, command: str, connection_id: str | None, server_name: str | None, tool_name: str | None
    ) -> str:
        """Carry out a command that `_redirect` has left to the router. This blocks."""
        if command == "list_connections":
            return ", ".join(self._connections(agent).servers_by_id(agent))
        if not connection_id:
            raise MCPRouterToolError(f"`connection_id` is required with the command {command!r}")
        if command == "connect":
            if not server_name:
                raise MCPRouterToolError("`server_name` is required with the command 'connect'")
            check_permitted(server_name, self._servers)
            self._connections(agent).connect(agent, connection_id, server_name)
            return f"Connected to {server_name} under the id {connection_id!r}."
        if command == "disconnect":
            self._connections(agent).disconnect(agent, connection_id)
            return f"Closed the connection {connection_id!r}."
        if command == "list_tools":
            tools = self._connections(agent).tools(agent, connection_id)
            return json.dumps([{**each.tool_spec, "name": name} for name, each in tools.items()], ensure_ascii=False)
        if not tool_name:
            raise MCPRouterToolError("`tool_name` is required with the command 'call_tool'")
        # To call the server from here would take the call past the agent's policies.
        raise MCPRouterToolError(
            "The call was not run: `arguments` has to be an object, and the router a tool that this agent registered."
        )

    async def _redirect(self, event: BeforeToolCallEvent[Any]) -> None:
        """Put the server's tool in the router's place, and show the hooks the call again in that form."""
        request = event.tool_use["input"]
        is_ours = getattr(event.selected_tool, "_own_hooks", None) is self
        attempt = bound_attempt(event)
        if not is_ours or event.cancel_tool or attempt is None or not _is_complete_call(request):
            return
        if attempt.raised or attempt.refusal() is not None:
            return  # A hook is asking about the router's call, or was refused. Nothing is to be started.
        try:
            target = await run_in_thread(self._find_tool, event.agent, request["connection_id"], request["tool_name"])
        except Exception as error:
            event.cancel_tool = f"Error: {error}"
            return
        event.selected_tool = target
        event.tool_use = {**event.tool_use, "name": target.tool_name, "input": request.get("arguments") or {}}
        await attempt.run.fire(event, attempt)

    def _find_tool(self, agent: Any, connection_id: str, tool_name: str) -> AgentTool:
        tools = self._connections(agent).tools(agent, connection_id)
        if tool_name not in tools:
            raise MCPRouterToolError(f"The connection {connection_id!r} has no tool {tool_name!r}. Use `list_tools`.")
        if tools[tool_name].tool_name == self._name:  # Policies could not tell the two apart.
            raise MCPRouterToolError(f"The tool {tool_name!r} has the router's own name. Its server needs a `prefix`.")
        return tools[tool_name]

    def _connections(self, agent: Any) -> Connections:
        with self._lock:
            if agent not in self._by_agent:
                connections = Connections(f"{self._name}:connections", self._servers, self._max_connections)
                agent.tool_registry.process_tools([connections])
                self._by_agent[agent] = connections
            return self._by_agent[agent]


def _is_complete_call(request: Any) -> bool:
    if not isinstance(request, dict) or request.get("command") != "call_tool":
        return False
    is_named = all(isinstance(request.get(key), str) and request[key] for key in ("connection_id", "tool_name"))
    return is_named and isinstance(request.get("arguments"), dict | None)
