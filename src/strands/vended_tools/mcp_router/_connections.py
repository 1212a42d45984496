"""The connections that one agent has opened through one router."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..._base.bridge import run_sync
from ...tools.tool_provider import ToolProvider

if TYPE_CHECKING:
    from ...tools.mcp import MCPAgentTool, MCPClient, MCPServerConfig
    from ...types.tools import AgentTool


class MCPRouterToolError(RuntimeError):
    """A command of the router cannot be carried out. The model is told why."""


def check_permitted(server_name: str, servers: Mapping[str, MCPServerConfig]) -> None:
    if server_name not in servers:
        raise MCPRouterToolError(f"{server_name!r} is not on the MCP server allowlist, which has: {', '.join(servers)}")


class Connections(ToolProvider):
    """The agent's state says which server each id stands for. A client is started when its id is used.

    So a connection comes back after a restart. It is a provider, though of no tools, so that the agent's `cleanup`
    stops the clients. It keeps no reference to the agent, which could then never be collected. Its methods block.
    """

    def __init__(self, state_key: str, servers: Mapping[str, MCPServerConfig], limit: int) -> None:
        self._state_key = state_key
        self._servers = servers
        self._limit = limit
        self._clients: dict[tuple[str, str], MCPClient] = {}  # By connection id and server name.
        self._lock = threading.Lock()

    def servers_by_id(self, agent: Any) -> dict[str, str]:
        stored = agent.state.get(self._state_key)
        return stored if isinstance(stored, dict) else {}

    def connect(self, agent: Any, connection_id: str, server_name: str) -> None:
        with self._lock:
            known = self.servers_by_id(agent)
            if connection_id in known:
                raise MCPRouterToolError(f"The connection {connection_id!r} already exists. Choose another id.")
            if len(known) >= self._limit:
                raise MCPRouterToolError(f"The limit is {self._limit} connections. Disconnect one of {list(known)}.")
            self._started_client(connection_id, server_name)
            agent.state.set(self._state_key, {**known, connection_id: server_name})

    def disconnect(self, agent: Any, connection_id: str) -> None:
        with self._lock:
            server_name = self._server_of(agent, connection_id)
            remaining = {key: name for key, name in self.servers_by_id(agent).items() if key != connection_id}
            if remaining:
                agent.state.set(self._state_key, remaining)
            else:
                agent.state.delete(self._state_key)
            client = self._clients.pop((connection_id, server_name), None)
        if client is not None:
            client.stop()

    def tools(self, agent: Any, connection_id: str) -> dict[str, MCPAgentTool]:
        """Return the tools that the server's filters let through, by the server's names for them."""
        with self._lock:
            client = self._started_client(connection_id, self._server_of(agent, connection_id))
        tools: Sequence[Any] = run_sync(client.load_tools)  # This connects anew if the connection has dropped.
        return {tool.mcp_tool.name: tool for tool in tools}

    def _server_of(self, agent: Any, connection_id: str) -> str:
        known = self.servers_by_id(agent)
        if connection_id not in known:
            raise MCPRouterToolError(f"No active connection has the id {connection_id!r}. Use `connect` first.")
        return known[connection_id]

    def _started_client(self, connection_id: str, server_name: str) -> MCPClient:
        from ...tools.mcp import MCPClient

        if (connection_id, server_name) in self._clients:
            return self._clients[connection_id, server_name]
        check_permitted(server_name, self._servers)  # A stored connection's server may be off the list by now.
        # The model has to hear of a server that cannot be reached.
        clients = MCPClient.load_servers({server_name: {**self._servers[server_name], "continue_on_error": False}})
        if not clients:
            raise MCPRouterToolError(f"The server {server_name!r} is disabled.")
        client = clients[0]
        client.on_tools_changed = lambda previous_names, tools: None  # With a listener, its list stays current.
        self._clients[connection_id, server_name] = client.start()
        return client

    async def load_tools(self, **kwargs: Any) -> Sequence[AgentTool]:
        return []

    def add_consumer(self, consumer_id: Any, **kwargs: Any) -> None:
        """Do nothing: there is only the one agent."""

    def remove_consumer(self, consumer_id: Any, **kwargs: Any) -> None:
        # No lock: an agent's finalizer may call this on any thread, at any moment.
        while self._clients:
            _, client = self._clients.popitem()
            client.stop()
