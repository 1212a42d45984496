"""Lists of tools as servers really send them."""

import pytest

from strands.tools.mcp import MCPClient


def tool(name, **fields):
    return {"name": name, "inputSchema": {"type": "object"}, **fields}


def page(name, cursor):
    return {"result": {"tools": [tool(name)], "nextCursor": cursor}}


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (page("b", None), ["a", "b"]),
        (page("a", ""), ["a"]),
        ({"error": {"code": -32602, "message": "Invalid cursor"}}, ["a"]),
    ],
    ids=["a next page", "the first page again", "a refusal"],
)
async def test_an_empty_cursor_is_followed(http_server, second, expected):
    pages = {None: page("a", ""), "": second}

    def list_tools(exchange):
        exchange.reply(**pages[exchange.message.get("params", {}).get("cursor")])

    http_server.handlers["tools/list"] = list_tools
    with MCPClient(url=http_server.url) as client:
        assert [tool.tool_name for tool in await client.load_tools()] == expected
