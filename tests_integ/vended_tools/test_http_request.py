import json
import threading

import httpx
import pytest

from strands.testing import tool_call
from strands.vended_tools import http_request, make_http_request
from strands.vended_tools.http_request import HttpRequestError
from tests.tools.calls import results_in, scripted, text_of
from tests_integ.servers.http import PATIENCE, Reply, Server


@pytest.fixture
def server():
    over = threading.Event()

    def silence():
        over.wait(PATIENCE)
        yield b"late"

    def respond(request):
        return {
            "/": Reply(["café".encode("latin-1")], "text/plain; charset=latin-1", 201, {"X-Tag": "a", "x-tag": "b"}),
            "/moved": Reply([], status=302, headers={"location": "/"}),
            "/missing": Reply([], status=404),
            "/silent": Reply(silence()),
        }[request.path]

    with Server(respond) as running:
        yield running
        over.set()


def test_an_agent_posts_and_reads_the_response(server):
    call = tool_call("http_request", method="POST", url=server.url, headers={"X-Key": "k"}, body="é")
    agent = scripted(call, tools=[http_request])
    agent("go")
    (request,), response = server.requests, json.loads(text_of(results_in(agent)[0]))
    assert (request.method, request.headers["x-key"], request.body) == ("POST", "k", "é".encode())
    assert (response["status"], response["status_text"], response["body"]) == (201, "Created", "café")
    assert response["headers"]["x-tag"] == "a\nb"
    assert server.all_closed()


async def test_redirects_and_credentials_are_the_clients_to_choose(server):
    assert (await http_request("GET", f"{server.url}/moved"))["status"] == 302
    async with httpx.AsyncClient(follow_redirects=True, headers={"X-Key": "mine"}) as client:
        assert (await make_http_request(client=client)("GET", f"{server.url}/moved"))["status"] == 201
        assert not client.is_closed
    assert server.requests[-1].headers["x-key"] == "mine"


@pytest.mark.parametrize(
    ("url", "timeout", "cause"),
    [
        ("{}/missing", None, "HTTP 404"),
        ("{}/silent", 0.05, "timed out"),
        ("{}/", 0, "timeout must be positive"),
        ("/no-scheme", None, "protocol"),
    ],
)
async def test_failures_name_the_cause(server, url, timeout, cause):
    with pytest.raises(HttpRequestError, match=cause):
        await http_request("GET", url.format(server.url), timeout=timeout)


async def test_the_model_cannot_lengthen_the_clients_timeout(server):
    async with httpx.AsyncClient(timeout=0.05) as client:
        with pytest.raises(HttpRequestError, match="timed out"):
            await make_http_request(client=client)("GET", f"{server.url}/silent", timeout=3600)


def test_cancel_ends_a_request(server):
    agent = scripted(tool_call("http_request", method="GET", url=f"{server.url}/silent"), tools=[http_request])
    respond = server.respond
    server.respond = lambda request: agent.cancel() or respond(request)
    assert agent("go").stop_reason == "cancelled"
    assert "Request cancelled" in text_of(results_in(agent)[0])
