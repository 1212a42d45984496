"""`load_servers`, and arguments that the constructor refuses."""

import json
import sys

import pytest

from strands.tools.mcp import MCPClient
from tests_integ.mcp.shop import WIRE_SERVER, stdio

URL = "http://127.0.0.1/mcp"  # Never connected to.
CREDENTIALS = {"client_id": "till", "client_secret": "s3"}


def test_a_file_gives_working_clients(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_PYTHON", sys.executable)
    monkeypatch.setenv("SHOP_SERVER", WIRE_SERVER)
    entry = {"command": "${SHOP_PYTHON}", "args": ["${env:SHOP_SERVER}"], "tool_filters": {"allowed": ["re.*"]}}
    servers = {"my.shop": entry, "off": {"disabled": True}, "bare": {**entry, "prefix": ""}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))

    offered = {}
    for client in MCPClient.load_servers(f"file://{tmp_path}/mcp.json", prefix_with_server_name=True):
        with client:
            offered[client.client_name] = [tool.tool_name for tool in client.list_tools_sync()]
    assert offered == {"my.shop": ["my_shop_reply"], "bare": ["reply"]}


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({}, "either 'command'"),
        ({"command": "x", "url": URL}, "either 'command'"),
        ({"command": "${SHOP_UNSET}"}, "'SHOP_UNSET' is not set"),
        ({"command": "x", "transport": "pigeon"}, "unsupported transport"),
        ({"command": "x", "transport": "sse"}, "requires 'url'"),
        ({"command": "x", "auth": CREDENTIALS}, "streamable-http"),
        ({"command": "x", "tool_filters": {"rejected": ["("]}}, "invalid regex"),
        ({"command": "x", "tool_filters": {"rejected": "delete"}}, "must be a list"),
        ({"command": "x", "startup_timeout": "5"}, "positive number"),
    ],
)
def test_a_bad_entry_is_named_or_skipped(entry, problem):
    config = {"bad": entry, "good": {"url": URL}}
    with pytest.raises(ValueError, match=f"server 'bad'.*{problem}"):
        MCPClient.load_servers(config)
    assert [client.client_name for client in MCPClient.load_servers(config, continue_on_error=True)] == ["good"]


@pytest.mark.parametrize("config", [[], {"mcpServers": []}, {"a": 1}])
def test_a_config_of_the_wrong_shape_is_never_skipped(config):
    with pytest.raises(ValueError, match="must be a"):
        MCPClient.load_servers(config, continue_on_error=True)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({}, "must be provided"),
        ({"url": "shop/mcp"}, "http://"),
        ({"transport_callable": stdio()()}, "must be a function"),
        ({"transport_callable": URL}, "must be a function"),
        ({"transport_callable": stdio(), "headers": {}}, "require 'url'"),
        ({"url": URL, "auth": {"client_id": "till"}}, "client_secret"),
        ({"url": URL, "tool_filters": {"reject": ["delete"]}}, "not 'reject'"),
        ({"url": URL, "tool_timeout": 0}, "tool_timeout"),
        ({"url": URL, "tool_timeout": float("inf")}, "None for no limit"),
    ],
)
def test_bad_arguments_are_refused(arguments, problem):
    with pytest.raises(ValueError, match=problem):
        MCPClient(**arguments)


@pytest.mark.filterwarnings("ignore:Omitting `issuer` is deprecated")  # mcp 2 adds a warning to ours.
def test_credentials_with_no_issuer_warn_without_showing_secrets():
    with pytest.warns(UserWarning, match="no 'issuer'") as caught:
        MCPClient(url="http://me:hunter2@127.0.0.1/mcp", auth=CREDENTIALS)
    assert caught[0].filename == __file__
    assert "hunter2" not in str(caught[0].message)


@pytest.mark.parametrize(
    ("entry", "warning"),
    [
        ({"command": "x", "toolFilters": {}}, "'toolFilters' of the MCP server 'shop': did you mean 'tool_filters'?"),
        ({"command": "x", "headers": {}}, "'headers' of the MCP server 'shop': a stdio server has no such setting"),
        ({"url": URL, "auth": {**CREDENTIALS, "issuer": URL, "scope": "a"}}, "'auth.scope'"),
    ],
)
def test_a_key_that_has_no_effect_is_named(entry, warning, caplog):
    MCPClient.load_servers({"shop": entry}, continue_on_error=True)
    assert warning in caplog.text


@pytest.mark.parametrize("content", [b'{"mcpServers": ', b'{"\xff": 1}'])
def test_a_file_that_is_not_json_is_named(tmp_path, content):
    (tmp_path / "mcp.json").write_bytes(content)
    with pytest.raises(ValueError, match=r"mcp\.json is not valid JSON"):
        MCPClient.load_servers(tmp_path / "mcp.json")
