"""A client's hold on its server: the current connection, and its replacement when it drops."""

import threading
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ..._base.bridge import run_in_thread, run_sync
from ...types.exceptions import MCPClientInitializationError
from ._connection import Connection, Settings, Work
from ._errors import CallCancelled, ConnectionLost, NotSent, session_expired, stream_closed

T = TypeVar("T")

NOT_RUNNING = "the client session is not running. Use the client in a `with` block, or pass it in Agent(tools=[...])"

_PAUSES_BETWEEN_TRIES = (0.5, 1.0, 2.0)
_REST_AFTER_FAILURE_SECONDS = 5.0
_AS_GOOD_AS_NO_LIMIT = 30 * 86_400.0  # Seconds. Windows cannot wait for much longer.


class Link:
    """Started between `start` and `stop`, whether or not its connection still stands."""

    def __init__(self, settings: Callable[[], Settings], startup_timeout: float | None, auto_reconnect: bool) -> None:
        self.connection: Connection | None = None
        self._settings = settings
        self._startup_timeout = startup_timeout or _AS_GOOD_AS_NO_LIMIT
        self._auto_reconnect = auto_reconnect
        self._connecting = threading.Lock()
        self._swapping = threading.RLock()
        self._gave_up: tuple[float, Exception] | None = None

    @property
    def running(self) -> bool:
        connection = self.connection
        return connection is not None and connection.ended is None

    def start(self) -> Connection:
        with self._connecting:
            if self.running:
                raise MCPClientInitializationError("the client session is currently running")
            self.stop()
            self.connection = connection = self._open(self._startup_timeout)
            return connection

    def stop(self) -> None:
        with self._swapping:
            connection = self.connection
            self.connection = None
            self._gave_up = None
        if connection is not None:
            connection.close()

    def started(self) -> Connection:
        connection = self.connection
        if connection is None:
            raise MCPClientInitializationError(NOT_RUNNING)
        return connection

    def wait_for(self, start: Callable[[], Awaitable[T]]) -> T:
        """Run one of the client's async methods for a sync caller."""
        if self.started().is_own_thread():
            raise RuntimeError("an MCP callback cannot wait for its own client: await the *_async method instead")
        return run_sync(start)

    def ask(self, work: Work[T]) -> T:
        """Run work that changes nothing on the server, for a sync caller."""
        try:
            return self.wait_for(lambda: self.request(work, repeatable=True))
        except ConnectionLost as error:
            if self.running:
                raise
            raise MCPClientInitializationError(f"the client session is not running: {error}") from error

    async def request(self, work: Work[T], signal: threading.Event | None = None, *, repeatable: bool = False) -> T:
        """Run work on the session. After a reconnect, only `repeatable` work is sent a second time."""
        connection = self.started()
        if not self._auto_reconnect:
            return await connection.request(work, signal)
        if not repeatable:  # HTTP shows that a server is gone only when it is used. Let that not be the real call.
            connection = await self._checked(connection, signal)
        try:
            return await connection.request(work, signal)
        except Exception as error:
            dropped = connection.ended is not None or stream_closed(error)
            safe = repeatable or isinstance(error, NotSent) or session_expired(error)
            if not dropped or not safe or self.connection is None or isinstance(error, CallCancelled):
                raise
        connection = await self._checked(connection, signal)
        return await connection.request(work, signal)

    async def _checked(self, connection: Connection, signal: threading.Event | None) -> Connection:
        """Return the connection if it still stands, and otherwise its replacement."""
        try:
            await connection.request(connection.check, signal)
        except ConnectionLost:
            if connection.ended is None or self.connection is None:
                raise
        if connection.ended is None:
            return connection
        return await run_in_thread(self._replace, connection, signal or threading.Event())

    def _open(self, timeout: float) -> Connection:
        connection = Connection(self._settings())
        connection.open(timeout)
        return connection

    def _replace(self, lost: Connection, signal: threading.Event) -> Connection:
        """Connect anew. Calls that lost the same connection share one attempt, and its failure."""
        with self._connecting:
            if self.connection is not lost:
                return self.started()
            if self._gave_up and time.monotonic() - self._gave_up[0] < _REST_AFTER_FAILURE_SECONDS:
                raise ConnectionLost(f"could not reconnect to the MCP server: {self._gave_up[1]}")
            lost.close()
            try:
                fresh = self._open_patiently(signal)
            except MCPClientInitializationError as error:
                self._gave_up = time.monotonic(), error
                raise ConnectionLost(f"could not reconnect to the MCP server: {error}") from error
            with self._swapping:
                if self.connection is lost:
                    self.connection = fresh
                    return fresh
            fresh.close()  # The client was stopped meanwhile.
            raise MCPClientInitializationError(NOT_RUNNING)

    def _open_patiently(self, signal: threading.Event) -> Connection:
        deadline = time.monotonic() + self._startup_timeout
        for pause in _PAUSES_BETWEEN_TRIES:
            try:
                return self._open(deadline - time.monotonic())
            except MCPClientInitializationError:
                if time.monotonic() + pause >= deadline or self.connection is None:
                    raise
            if signal.wait(pause):
                raise CallCancelled
        return self._open(deadline - time.monotonic())
