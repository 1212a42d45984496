"""Sockets that belong to no event loop, as a network backend for httpcore.

An asyncio transport is tied to the loop that made it. A bare socket is not: each read or write waits on whichever loop
is running. httpcore's own stream class goes on top, and brings TLS, timeouts and its errors.
"""

import asyncio
import importlib
import socket
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import anyio.abc

_NEXT_ADDRESS_DELAY = 0.25  # Seconds until another address of the host is tried as well (RFC 8305).


def detach_from_loop(client: Any, sockets: set[socket.socket]) -> bool:
    """Make a new httpx client open such sockets, and keep the open ones in `sockets`. Tell whether that was possible.

    httpx has no public way to choose the backend.
    """
    if sys.platform == "win32":  # There a socket stays tied to the completion port of its first loop.
        return False
    try:
        transports = [client._transport, *filter(None, client._mounts.values())]  # noqa: SLF001
        pools = [transport._pool for transport in transports]  # noqa: SLF001
        library = type(pools[0]._network_backend).__module__.partition(".")[0]  # noqa: SLF001
        backend = _Backend(library, sockets)
    except (AttributeError, ImportError):
        return False
    for pool in pools:
        pool._network_backend = backend  # noqa: SLF001
    return True


class _Backend:
    def __init__(self, library: str, sockets: set[socket.socket]) -> None:
        self._httpcore = importlib.import_module(library)
        self._stream_class = importlib.import_module(f"{library}._backends.anyio").AnyIOStream
        self._sockets = sockets

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> Any:
        try:
            with anyio.fail_after(timeout):
                transport, _ = await asyncio.get_running_loop().create_connection(
                    asyncio.Protocol,
                    host,
                    port,
                    local_addr=(local_address, 0) if local_address else None,
                    **_racing_addresses(),
                )
        except TimeoutError as error:
            raise self._httpcore.ConnectTimeout(error) from error
        except OSError as error:
            raise self._httpcore.ConnectError(error) from error
        try:
            connected = transport.get_extra_info("socket").dup()
        finally:
            transport.abort()  # The connection stays open through the duplicate.
        self._sockets.add(connected)
        connected.setblocking(False)
        for option in socket_options or ():
            connected.setsockopt(*option)
        return self._stream_class(_Stream(connected, self._sockets))

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def _racing_addresses() -> dict[str, Any]:
    """Only asyncio's own loops take this argument, and uvloop's do not."""
    is_standard = isinstance(asyncio.get_running_loop(), asyncio.BaseEventLoop)
    return {"happy_eyeballs_delay": _NEXT_ADDRESS_DELAY} if is_standard else {}


class _Stream(anyio.abc.ByteStream):
    def __init__(self, connected: socket.socket, sockets: set[socket.socket]) -> None:
        self._socket = connected
        self._sockets = sockets

    @property
    def extra_attributes(self) -> Mapping[Any, Callable[[], Any]]:
        return {
            anyio.abc.SocketAttribute.raw_socket: lambda: self._socket,
            anyio.abc.SocketAttribute.local_address: self._socket.getsockname,
            anyio.abc.SocketAttribute.remote_address: self._socket.getpeername,
        }

    async def receive(self, max_bytes: int = 65536) -> bytes:
        try:
            data = await asyncio.get_running_loop().sock_recv(self._socket, max_bytes)
        except OSError as error:
            raise anyio.BrokenResourceError from error
        if not data:
            raise anyio.EndOfStream
        return data

    async def send(self, item: bytes) -> None:
        try:
            await asyncio.get_running_loop().sock_sendall(self._socket, item)
        except OSError as error:
            raise anyio.BrokenResourceError from error

    async def send_eof(self) -> None:
        self._socket.shutdown(socket.SHUT_WR)

    async def aclose(self) -> None:
        self._sockets.discard(self._socket)
        self._socket.close()
