"""Servers that die, freeze, restart or never come up."""

import asyncio
import os
import signal
import socket
import threading

import pytest
from mcp import StdioServerParameters, stdio_client

from strands.tools.mcp import MCPClient
from strands.types.exceptions import MCPClientInitializationError, ToolProviderException
from tests_integ.mcp.shop import eventually, is_alive, once, seen, stdio, text_of, wire_client

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def missing_program():
    return stdio_client(StdioServerParameters(command="no-such-mcp-server"))


def test_a_frozen_server_gives_an_error_and_is_used_again_when_it_thaws(own_shop):
    with own_shop.client(silence_timeout=1) as client:
        os.kill(own_shop.pid, signal.SIGSTOP)
        try:
            result = client.call_tool_sync("t1", "refund", {"order": "A"})
        finally:
            os.kill(own_shop.pid, signal.SIGCONT)
        assert "silent for 1 seconds" in text_of(result)
        assert text_of(client.call_tool_sync("t2", "refund", {"order": "B"})) == "refunded B"


def test_reconnecting_repeats_only_what_is_safe_to_repeat(own_shop):
    with own_shop.client(auto_reconnect=True, silence_timeout=8) as client:
        client.list_tools_sync()
        once(lambda: own_shop.noted("refunds"), own_shop.restart)
        assert client.call_tool_sync("t1", "refund", {"order": "A", "seconds": 600})["status"] == "error"
        if own_shop.transport != "stdio":
            eventually(lambda: len(own_shop.noted("ports")) == 2)
        assert text_of(client.call_tool_sync("t2", "refund", {"order": "B"})) == "refunded B"

        once(lambda: own_shop.noted("look_ups"), own_shop.restart)
        assert text_of(client.call_tool_sync("t3", "look_up", {"order": "C"})) == "found C"
    assert own_shop.noted("refunds") == ["A", "B"]


@pytest.mark.parametrize("own_shop", ["http"], indirect=True)
async def test_calls_share_one_reconnect_and_its_failure(own_shop):
    with own_shop.client(auto_reconnect=True, startup_timeout=3) as client:
        own_shop.restart()
        results = await asyncio.gather(*(client.call_tool_async(n, "refund", {"order": n}) for n in "ABC"))
        assert [result["status"] for result in results] == ["success"] * 3
        assert sorted(own_shop.noted("refunds")) == ["A", "B", "C"]

        own_shop.kill()
        results = await asyncio.gather(*(client.call_tool_async(n, "refund", {"order": n}) for n in "DEF"))
        assert all("could not reconnect" in text_of(result) for result in results)


def test_a_tool_that_hangs_in_a_live_server_times_out_and_is_withdrawn():
    with wire_client(tool_timeout=0.5) as client:
        assert "timed out" in text_of(client.call_tool_sync("t1", "silent")).lower()
        assert len(seen(client, "notifications/cancelled")) == 1


async def test_stopping_the_client_ends_its_calls_and_it_can_start_again():
    client = wire_client().start()
    call = asyncio.ensure_future(client.call_tool_async("t1", "silent"))
    await client.call_tool_async("t2", "reply")
    await asyncio.sleep(0)
    client.stop(None, None, None)
    assert "was stopped" in text_of(await call)
    with pytest.raises(MCPClientInitializationError, match="not running"):
        await client.call_tool_async("t3", "reply")
    with client:
        assert text_of(await client.call_tool_async("t4", "reply")) == "plain"


def test_a_server_that_never_answers_fails_the_start_and_is_ended(tmp_path):
    program = f"import os, time; open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid())); time.sleep(600)"
    with pytest.raises(MCPClientInitializationError, match="startup_timeout"):
        MCPClient(stdio("-c", program), startup_timeout=1).start()
    assert not is_alive(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("transport", ["sse", "streamable-http"])
@pytest.mark.parametrize(("listening", "reason"), [(True, "startup_timeout"), (False, "(?i)connect")])
def test_a_port_with_no_server_behind_it_fails_the_start(transport, listening, reason):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        entry = {"url": f"http://127.0.0.1:{port.getsockname()[1]}", "transport": transport}
        (client,) = MCPClient.load_servers({"dead": {**entry, "startup_timeout": 0.5 if listening else 30}})
        with pytest.raises(MCPClientInitializationError, match=reason):
            client.start()
        assert "strands-mcp" not in [thread.name for thread in threading.enumerate()]


def test_a_server_that_exits_at_once_fails_the_start():
    with pytest.raises(MCPClientInitializationError, match="initialization failed"):
        MCPClient(stdio("-c", "pass")).start()


async def test_a_provider_that_cannot_start_names_the_cause_or_goes_without():
    with pytest.raises(ToolProviderException, match="no-such-mcp-server"):
        await MCPClient(missing_program).load_tools()

    optional = MCPClient(missing_program, continue_on_error=True)
    optional.add_consumer("agent")
    assert await optional.load_tools() == []
    assert optional.connection_failed
    optional.remove_consumer("agent")
    assert not optional.connection_failed
