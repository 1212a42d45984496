"""A loopback proxy for PostgreSQL that cuts the connection at a chosen write."""

import contextlib
import itertools
import socket
import threading


class CuttingProxy:
    """After `cut(skip, when)`, the write that follows `skip` others loses its connection.

    `when` is "before" it reaches the server, "after" the server has committed it, or "delayed": the client is cut off
    at once, and the server gets the write only at `deliver()`.
    """

    def __init__(self, server_port):
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.cut(None, None)

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        _close(self._listener)

    def cut(self, skip, when):
        self._skip = skip
        self._when = when
        self._writes = itertools.count()
        self._delayed = None
        self.has_cut = False

    def deliver(self):
        """Let a delayed write reach the server, and wait until it has been dealt with."""
        if self._delayed is not None:
            server, data, replied = self._delayed
            server.sendall(data)
            assert replied.wait(30)
            _close(server)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._server_port))
                link = (client, server, threading.Event(), threading.Event())
                threading.Thread(target=self._to_server, args=link, daemon=True).start()
                threading.Thread(target=self._to_client, args=link, daemon=True).start()

    def _to_server(self, client, server, muted, replied):
        with contextlib.suppress(OSError):
            while data := _receive_statement(client):
                is_write = b"INSERT INTO strands_blobs" in data or b"UPDATE strands_blobs" in data
                if not (is_write and next(self._writes) == self._skip):
                    server.sendall(data)
                    continue
                muted.set()
                self.has_cut = True
                if self._when != "before":
                    self._delayed = (server, data, replied)
                if self._when == "delayed":
                    return _close(client)
                self.deliver()
                self._delayed = None
                break
        _close(client)
        _close(server)

    def _to_client(self, client, server, muted, replied):
        with contextlib.suppress(OSError):
            while data := server.recv(1 << 16):
                replied.set() if muted.is_set() else client.sendall(data)


def _receive_statement(client):
    """A statement starts with a Parse message and ends with a Sync. Anything else is passed on as it comes."""
    data = client.recv(1 << 16)
    while data.startswith(b"P") and not data.endswith(b"S\0\0\0\4") and (more := client.recv(1 << 16)):
        data += more
    return data


def _close(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
