"""The connections that AnthropicModel keeps from one sync call to the next."""

import os
import shutil
import socket
import ssl
import subprocess
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import anthropic
import pytest

from strands import Agent
from strands.models.anthropic import AnthropicModel
from tests_integ.servers.http import PATIENCE, Server
from tests_integ.vendors.anthropic_cases import PLAIN, build


def ask(model):
    return str(Agent(model=model, callback_handler=None)("Hi")).strip()


def noting_connections(server):
    """Give a list that gets, for each request, the server's thread for its connection."""
    connections = []
    server.respond = lambda request: connections.append(threading.current_thread()) or PLAIN
    return connections


def test_sync_calls_share_one_connection_and_another_model_has_its_own(server):
    connections = noting_connections(server)
    model = build(server.url)
    assert [ask(model), ask(model), ask(build(server.url)), ask(model)] == ["Hello"] * 4
    assert [connection is connections[0] for connection in connections] == [True, True, False, True]


def test_a_connection_that_the_server_has_closed_is_replaced(server):
    connections = noting_connections(server)
    model = build(server.url)
    ask(model)
    for connection in list(server._connections):
        connection.shutdown(socket.SHUT_RDWR)
    assert server.all_closed()
    assert ask(model) == "Hello"
    assert len(set(connections)) == 2


def test_sync_calls_on_several_threads_can_share_a_model(server):
    all_there = threading.Barrier(4, timeout=PATIENCE)
    connections = set()

    def respond(request):
        connections.add(threading.current_thread())
        all_there.wait()
        return PLAIN

    server.respond = respond
    model = build(server.url)
    with ThreadPoolExecutor(4) as threads:
        for _ in range(2):
            assert list(threads.map(ask, [model] * 4)) == ["Hello"] * 4
    assert len(connections) == 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_opens_its_own_connection_and_leaves_the_parents_alone(server):
    connections = noting_connections(server)
    model = build(server.url)
    ask(model)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # The server's threads make Python warn of the fork.
        child = os.fork()
    if child == 0:
        try:
            os._exit(int(ask(model) != "Hello"))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    ask(model)
    assert [connection is connections[0] for connection in connections] == [True, False, True]


def test_a_silent_server_and_an_absent_one_give_the_sdks_errors():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        arguments = {"base_url": url, "api_key": "test", "max_retries": 0, "timeout": 0.05}
        with pytest.raises(anthropic.APITimeoutError):
            ask(AnthropicModel(client_args=arguments, model_id="m", max_tokens=9))
    with pytest.raises(anthropic.APIConnectionError):
        ask(build(url))


def test_a_proxy_from_the_environment_is_used_and_kept(server, monkeypatch):
    connections = noting_connections(server)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url)
    model = build("http://127.0.0.1:1")
    assert [ask(model), ask(model)] == ["Hello"] * 2
    assert server.requests[0].path == "http://127.0.0.1:1/v1/messages"
    assert len(set(connections)) == 1


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_tls_connection_is_verified_and_kept(tmp_path, monkeypatch):
    key = tmp_path / "key.pem"
    certificate = tmp_path / "certificate.pem"
    options = "-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", "req", *options.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = Server()
    server._http.socket = context.wrap_socket(server._http.socket, server_side=True)
    url = server.url.replace("http:", "https:")
    with server:
        connections = noting_connections(server)
        with pytest.raises(anthropic.APIConnectionError):
            ask(build(url))
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        model = build(url)
        assert [ask(model), ask(model)] == ["Hello"] * 2
        assert len(set(connections)) == 1
