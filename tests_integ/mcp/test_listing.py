"""Lists of tools as servers really send them."""

import re

import pytest
from jsonschema import Draft202012Validator

from strands import Agent
from strands.testing import ScriptedModel, tool_call
from strands.tools.mcp import MCPClient
from tests_integ.mcp.shop import text_of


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


def offered(server, *tools, **options):
    """Return an agent's specs of these tools, by name."""
    server.offer(*tools)
    with MCPClient(url=server.url, **options) as client:
        return Agent(model=ScriptedModel([]), tools=[client]).tool_registry.get_all_tools_config()


NAMES = ["bank.pay", "bank/pay", "bank_pay", "bank-pay", "x" * 100 + "a", "x" * 100 + "b", "zähle"]


def test_every_tool_gets_its_own_name_that_providers_accept(http_server):
    names = list(offered(http_server, *map(tool, NAMES), tool("bank_pay")))
    assert len(names) == len(NAMES)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
    assert names[2] == "bank_pay"
    assert list(offered(http_server, *map(tool, reversed(NAMES)))) == names[::-1]
    assert list(offered(http_server, tool("bank.pay"))) == names[:1]


def test_a_renamed_tool_is_called_by_the_servers_name(http_server):
    http_server.offer(tool("bank.pay"))
    http_server.handlers["tools/call"] = lambda exchange: exchange.reply(
        result={"content": [{"type": "text", "text": exchange.message["params"]["name"]}]}
    )
    with MCPClient(url=http_server.url) as client:
        (pay,) = client.list_tools_sync()
        assert text_of(client.call_tool_sync("t1", pay.tool_name)) == "bank.pay"

        (pay,) = client.list_tools_sync(prefix="eu")
        assert pay.tool_aliases == ("eu_bank.pay", "bank.pay")
        agent = Agent(model=ScriptedModel([tool_call(pay.tool_name), "done"]), tools=[pay], callback_handler=None)
        agent("Pay")
    assert text_of(agent.messages[2]["content"][0]["toolResult"]) == "bank.pay"


@pytest.mark.parametrize(
    "field",
    [
        {"description": "Any JSON"},
        {"enum": [1, 2]},
        {"const": 1},
        {"type": "object", "properties": {"a": {}}},
        {"items": {"type": "integer"}},
        True,
        False,
    ],
)
def test_a_schema_keeps_its_meaning(http_server, field):
    schema = {"type": "object", "properties": {"body": field}}
    sent = offered(http_server, tool("put", inputSchema=schema))["put"]["inputSchema"]["json"]
    for body in [1, "a", None, [1], ["a"], {"a": {}}]:
        value = {"body": body}
        assert Draft202012Validator(sent).is_valid(value) == Draft202012Validator(schema).is_valid(value)


def taking(**properties):
    return {"inputSchema": {"type": "object", "properties": properties}}


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        (taking(q={"type": "string"}, required=["q"]), True),
        (taking(q={"type": "string", "required": True}), True),
        (taking(q={"type": "array", "items": {"type": "any"}}), True),
        (taking(q={"type": "object", "properties": []}), True),
        (taking(q={"anyOf": [None, {"type": "string"}]}), True),
        ({"outputSchema": {"type": "nothing"}}, True),
        ({"annotations": {"readOnlyHint": []}, "description": 1}, True),
        ({"inputSchema": {"type": "array"}}, False),
        ({"inputSchema": "none"}, False),
        ({"name": None}, False),
    ],
)
def test_a_malformed_tool_is_repaired_or_left_out_alone(http_server, fields, kept, caplog):
    specs = offered(http_server, tool("good"), {**tool("bad"), **fields})
    assert list(specs) == ["good", "bad"][: 1 + kept]
    for spec in specs.values():
        Draft202012Validator.check_schema(spec["inputSchema"]["json"])
    assert "MCP tool" in caplog.text


@pytest.mark.parametrize("listed", [{"name": "now"}, tool("now", inputSchema={})])
def test_a_tool_with_no_schema_takes_no_input(http_server, listed):
    schema = offered(http_server, listed)["now"]["inputSchema"]["json"]
    assert schema == {"type": "object", "properties": {}, "required": []}


def test_a_tool_whose_output_is_no_object_does_not_take_the_others_with_it(http_server):
    assert list(offered(http_server, tool("good"), tool("list", outputSchema={"type": "array"}))) == ["good", "list"]
