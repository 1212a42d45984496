"""What the model is told about the router."""

MCP_ROUTER_DESCRIPTION = (
    "Reach the tools of MCP servers. First `connect` to a server, under a connection_id that you choose. "
    "With that id, `list_tools` shows what the server offers, `call_tool` runs one of those tools, and `disconnect` "
    "frees the connection. `list_connections` gives the ids in use."
)
