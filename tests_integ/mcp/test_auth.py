"""Headers and credentials, against a server that is its own OAuth authorization server."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import httpx
import pytest

from strands.tools.mcp import MCPClient
from strands.types.exceptions import MCPClientInitializationError
from tests_integ.mcp import wire_server
from tests_integ.mcp.shop import text_of


class Guarded(BaseHTTPRequestHandler):
    def do_GET(self):
        base = self.server.base
        if "oauth-protected-resource" in self.path:
            return self.reply(200, {"resource": f"{base}/mcp", "authorization_servers": [base]})
        if "oauth-authorization-server" in self.path:
            endpoints = {"authorization_endpoint": f"{base}/authorize", "token_endpoint": f"{base}/token"}
            return self.reply(200, {"issuer": base, **endpoints})
        self.reply(405)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/token":
            self.server.token_requests.append((self.headers["Authorization"], parse_qs(body)))
            return self.reply(200, {"access_token": "let-me-in", "token_type": "Bearer"})
        if self.headers["Authorization"] != "Bearer let-me-in":
            return self.reply(401)
        request = json.loads(body)
        if "id" not in request:
            return self.reply(202)
        try:
            self.reply(200, {"jsonrpc": "2.0", "id": request["id"], "result": wire_server.answer(request)})
        except LookupError:
            self.reply(400)

    def reply(self, status, document=None):
        body = json.dumps(document).encode() if document else b""
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Guarded) as server:
        server.base, server.token_requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def call(server, **options):
    with MCPClient(url=f"{server.base}/mcp", **options) as client:
        return text_of(client.call_tool_sync("t1", "reply"))


def test_headers_are_sent_and_a_refusal_fails_the_start(server):
    assert call(server, headers={"Authorization": "Bearer let-me-in"}) == "plain"
    with pytest.raises(MCPClientInitializationError):
        call(server)


@pytest.mark.filterwarnings("ignore:.*issuer")
def test_client_credentials_buy_one_token(server):
    assert call(server, auth={"client_id": "till", "client_secret": "s3"}) == "plain"
    ((authorization, form),) = server.token_requests
    assert authorization == f"Basic {base64.b64encode(b'till:s3').decode()}"
    assert form["grant_type"] == ["client_credentials"]


def test_a_pinned_issuer_keeps_the_secret_from_any_other(server):
    credentials = {"client_id": "till", "client_secret": "s3"}
    try:
        elsewhere = MCPClient(url=f"{server.base}/mcp", auth={**credentials, "issuer": f"{server.base}/other"})
    except ValueError as error:
        pytest.skip(str(error))
    with pytest.raises(MCPClientInitializationError):
        elsewhere.start()
    assert server.token_requests == []
    assert call(server, auth={**credentials, "issuer": server.base}) == "plain"


def test_an_httpx_auth_can_read_refusals_and_make_requests_of_its_own(server):
    class FetchOnRefusal(httpx.Auth):
        requires_response_body = True

        def auth_flow(self, request):
            if (yield request).status_code == 401:
                granted = yield httpx.Request("POST", f"{server.base}/token", data={"who": "me"})
                request.headers["Authorization"] = f"Bearer {granted.json()['access_token']}"
                yield request

    assert call(server, auth_provider=FetchOnRefusal()) == "plain"
    assert server.token_requests[0][1] == {"who": ["me"]}
