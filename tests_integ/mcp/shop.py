"""Starts the test servers and builds clients for them."""

import json
import multiprocessing
import os
import signal
import sys
import threading
import time
from pathlib import Path

from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client

from strands.tools.mcp import MCPClient

TRANSPORTS = ["stdio", "sse", "http"]
SDK_SERVER = str(Path(__file__).with_name("sdk_server.py"))
WIRE_SERVER = str(Path(__file__).with_name("wire_server.py"))

# Importing mcp is nearly all of a server's start, so HTTP servers are forked from a process that has done it.
PROCESSES = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
PROCESSES.set_forkserver_preload([__name__, "tests_integ.mcp.sdk_server", "uvicorn", "pytest"])


def eventually(check):
    deadline = time.monotonic() + 60
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def once(check, action):
    """Do something on another thread as soon as the check holds."""
    threading.Thread(target=lambda: (eventually(check), action()), daemon=True).start()


def text_of(result):
    return result["content"][0]["text"]


def stdio(*arguments):
    return lambda: stdio_client(StdioServerParameters(command=sys.executable, args=list(arguments)))


def serve(*arguments):
    from tests_integ.mcp import sdk_server  # Imported with conftest.py, it would silence the root logger.

    sdk_server.serve(*arguments)


def wire_client(*flags, **options):
    return MCPClient(stdio(WIRE_SERVER, *flags), **options)


def seen(client, method):
    """The params of each message of one method that the wire server has received."""
    messages = json.loads(text_of(client.call_tool_sync("seen", "seen")))
    return [message.get("params") for message in messages[:-1] if message.get("method") == method]


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


class Shop:
    """One SDK server. Over stdio, each client starts its own."""

    def __init__(self, transport, folder):
        self.transport, self.folder, self.port, self.process = transport, folder, 0, None
        self.start()

    def start(self):
        if self.transport != "stdio":
            starts = len(self.noted("ports"))
            self.process = PROCESSES.Process(target=serve, args=(self.transport, self.folder, self.port), daemon=True)
            self.process.start()
            self.port = int(eventually(lambda: self.noted("ports")[starts:])[0])

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/{'sse' if self.transport == 'sse' else 'mcp'}"

    @property
    def pid(self):
        return int(self.noted("pids")[-1])

    def client(self, **options):
        if self.transport == "stdio":
            return MCPClient(stdio(SDK_SERVER, str(self.folder)), **options)
        if self.transport == "sse":
            return MCPClient(lambda: sse_client(self.url), **options)
        return MCPClient(url=self.url, **options)

    def noted(self, name):
        path = self.folder / name
        return path.read_text().split() if path.exists() else []

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        self.close()

    def restart(self):
        self.kill()
        self.start()

    def close(self):
        if self.process:
            self.process.kill()
            self.process.join()
