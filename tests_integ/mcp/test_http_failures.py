"""Pings that fail beside a healthy call, and calls whose reply is lost."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest
from mcp.client import streamable_http

from strands.tools.mcp import MCPClient
from tests_integ.mcp.http_server import PAID
from tests_integ.mcp.shop import text_of

open_http = getattr(streamable_http, "streamable_http_client", None) or streamable_http.streamablehttp_client

FAILURES = {
    "dropped": lambda exchange: None,
    "bad gateway": lambda exchange: exchange.send(502),
    "not JSON": lambda exchange: exchange.send(200, b"<html>", "text/html"),
    "empty stream": lambda exchange: exchange.send(200, b"", "text/event-stream"),
}


def client_of(server, way, **options):
    if way == "url":
        return MCPClient(url=server.url, **options)
    return MCPClient(lambda: open_http(server.url), **options)


@pytest.mark.parametrize("way", ["url", "transport"])
@pytest.mark.parametrize("failure", FAILURES)
def test_a_call_outlives_a_ping_that_fails(http_server, way, failure):
    pings = []
    pinged_again = threading.Event()

    def ping(exchange):
        pings.append(exchange)
        if len(pings) == 1:
            FAILURES[failure](exchange)
        else:
            pinged_again.set()
            exchange.reply(result={})

    def call(exchange):
        pinged_again.wait(60)
        exchange.reply(result=PAID)

    http_server.handlers.update({"ping": ping, "tools/call": call})
    with client_of(http_server, way, silence_timeout=1) as client:
        assert text_of(client.call_tool_sync("t1", "pay")) == "paid"
    assert pinged_again.is_set()


def test_failed_pings_are_silence_and_leave_the_connection_usable(http_server):
    released = threading.Event()
    working = dict(http_server.handlers)
    http_server.handlers["tools/call"] = lambda exchange: released.wait(60) and exchange.reply(result=PAID)
    http_server.handlers["ping"] = FAILURES["dropped"]
    http_server.handlers["notifications/cancelled"] = FAILURES["dropped"]
    with MCPClient(url=http_server.url, silence_timeout=0.8) as client:
        assert "silent for 0.8 seconds" in text_of(client.call_tool_sync("t1", "pay"))
        released.set()
        http_server.handlers.update(working)
        assert text_of(client.call_tool_sync("t2", "pay")) == "paid"


def test_a_transport_that_cannot_be_guarded_is_pinged_before_it_is_given_up(http_server):
    pinged = threading.Event()

    @asynccontextmanager
    async def wrapped():
        async with open_http(http_server.url) as streams:
            yield streams

    http_server.handlers["ping"] = lambda exchange: (exchange.reply(result={}), pinged.set())
    http_server.handlers["tools/call"] = lambda exchange: pinged.wait(60) and exchange.reply(result=PAID)
    with MCPClient(wrapped, silence_timeout=1) as client:
        assert text_of(client.call_tool_sync("t1", "pay")) == "paid"


async def test_the_check_before_a_call_spares_the_calls_in_flight(http_server):
    first_arrived = threading.Event()
    both_arrived = threading.Barrier(2)

    def call(exchange):
        http_server.handlers["ping"] = FAILURES["dropped"]
        first_arrived.set()
        both_arrived.wait(60)
        exchange.reply(result=PAID)

    http_server.handlers["tools/call"] = call
    with MCPClient(url=http_server.url, auto_reconnect=True) as client:
        first = asyncio.ensure_future(client.call_tool_async("t1", "pay"))
        await asyncio.to_thread(first_arrived.wait, 60)
        results = await asyncio.gather(first, client.call_tool_async("t2", "pay"))
    assert [text_of(result) for result in results] == ["paid", "paid"]


def test_http_puts_no_limit_of_its_own_on_a_reply(http_server):
    from strands.tools.mcp._compat import httpx

    limits = []

    class Noting(httpx.Auth):
        def auth_flow(self, request):
            limits.append(request.extensions["timeout"]["read"])
            yield request

    with MCPClient(url=http_server.url, auth_provider=Noting()) as client:
        client.call_tool_sync("t1", "pay")
    assert set(limits) == {None}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_call_whose_reply_is_lost_may_have_run(http_server, failure):
    http_server.handlers["tools/call"] = FAILURES[failure]
    with MCPClient(url=http_server.url) as client:
        result = client.call_tool_sync("t1", "pay")
    assert result["outcomeUnknown"]
    assert "may have run" in text_of(result)


@pytest.mark.parametrize(
    "refuse",
    [
        lambda exchange: exchange.send(403),
        lambda exchange: exchange.reply(error={"code": -32000, "message": "no funds"}),
        None,
    ],
    ids=["forbidden", "protocol error", "server gone"],
)
def test_a_call_that_was_refused_or_found_no_server_has_failed(http_server, refuse):
    http_server.handlers["tools/call"] = refuse
    with MCPClient(url=http_server.url) as client:
        client.list_tools_sync()
        if refuse is None:
            http_server.close()
        result = client.call_tool_sync("t1", "pay")
    assert result["status"] == "error"
    assert "outcomeUnknown" not in result
