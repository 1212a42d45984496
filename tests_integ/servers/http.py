"""A loopback HTTP server for real SDKs to talk to. It keeps connections alive, as a vendor's does."""

import contextlib
import json
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PATIENCE = 20  # Seconds. Only a failing test waits that long.


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]  # Names in lower case.
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Reply:
    """Each of `chunks` is flushed by itself, so a generator can hold a stream open."""

    chunks: Iterable[bytes]
    content_type: str = "application/json"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def json_reply(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Reply:
    return Reply([json.dumps(value).encode()], status=status, headers=headers or {})


def sse_reply(events: Iterable[Any], *, named: bool = False, done: bool = False) -> Reply:
    """Server-sent events. `named` repeats each one's "type" on an event line; `done` ends with OpenAI's marker."""

    def frames() -> Iterator[bytes]:
        for event in events:
            name = f"event: {event['type']}\n" if named else ""
            yield f"{name}data: {json.dumps(event)}\n\n".encode()
        if done:
            yield b"data: [DONE]\n\n"

    return Reply(frames(), "text/event-stream")


def ndjson_reply(lines: Iterable[Any]) -> Reply:
    return Reply((json.dumps(line).encode() + b"\n" for line in lines), "application/x-ndjson")


class Server:
    """Answers with `respond(request)`, which a test may replace at any time. Use it in a `with` block."""

    def __init__(self, respond: Callable[[Request], Reply] | None = None) -> None:
        self.respond = respond
        self.requests: list[Request] = []
        self._connections: set[socket.socket] = set()
        self._changed = threading.Condition()
        self._failures: list[Exception] = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self) -> "Server":
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._http.shutdown()
        self._http.server_close()
        with self._changed:
            for connection in self._connections:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
        if self._failures:
            raise self._failures[0]

    def all_closed(self) -> bool:
        """Wait for every client to hang up, and tell whether they did."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._connections, PATIENCE)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        owner = self.server.owner
        with owner._changed:
            owner._connections.add(self.connection)
        try:
            super().handle()
        except ConnectionError:
            pass  # The client left in mid-reply.
        except Exception as error:
            owner._failures.append(error)
        finally:
            with owner._changed:
                owner._connections.discard(self.connection)
                owner._changed.notify_all()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, {name.lower(): text for name, text in self.headers.items()}, body)
        self.server.owner.requests.append(request)
        reply = self.server.owner.respond(request)

        self.send_response(reply.status)
        for name, text in {"content-type": reply.content_type, "transfer-encoding": "chunked", **reply.headers}.items():
            self.send_header(name, text)
        self.end_headers()
        for chunk in filter(None, reply.chunks):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST

    def log_message(self, *args: object) -> None:
        pass
