"""Ends a boto3 call from another thread, for which boto3 has no means of its own.

Closing a response would wait for a blocked read to return. Shutting its socket down makes the read return.
"""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Callable, Generator, Iterator
from contextvars import ContextVar
from functools import cache
from typing import Any

_current = ContextVar["Line | None"]("strands_model_line", default=None)


class Line:
    """One call, as seen by the thread that makes it and by the reader who may `drop` it."""

    def __init__(self) -> None:
        self._dropped = False
        self._read_out = False
        self._break_off: Callable[[], object] | None = None
        self._lock = threading.Lock()

    def take(self) -> None:
        """Make this the line of the requests that the current thread sends."""
        _current.set(self)

    def drop(self) -> bool:
        """Ask the thread to stop, and tell whether it will do so at once."""
        with self._lock:
            self._dropped = True
            # The socket may be gone already, and urllib3 has `shutdown` only from 2.3.
            with contextlib.suppress(AttributeError, OSError, RuntimeError, ValueError):
                if self._break_off:
                    self._break_off()
                    return True
            return self._read_out

    def check(self) -> None:
        """Unwind the thread, past boto3's retries, if nobody is reading any more."""
        if self._dropped:
            raise asyncio.CancelledError

    @contextlib.contextmanager
    def blocking(self, break_off: Callable[[], object]) -> Iterator[None]:
        """Mark a wait that `break_off` can end."""
        with self._lock:
            self.check()
            self._break_off = break_off
        try:
            yield
        finally:
            with self._lock:
                self._break_off = None
            self.check()

    def read(self, events: Any) -> Generator[Any, None, None]:
        """Go through a response's events, and close it afterwards."""
        try:
            with self.blocking(lambda: events._raw_stream.shutdown()):  # noqa: SLF001
                for event in events:
                    self.check()
                    yield event
                self._read_out = True
        finally:
            if hasattr(events, "close"):
                events.close()


def make_droppable(client: Any) -> None:
    """Let a line be dropped before its response begins. Requests sent on no line are not affected."""
    client.meta.events.register_first("request-created", _check_current, unique_id="strands-line")
    # If botocore moves its table of pools, a dropped call merely lasts until the response begins.
    with contextlib.suppress(AttributeError, TypeError):
        pools = client._endpoint.http_session._pool_classes_by_scheme  # noqa: SLF001
        pools.update({scheme: _droppable(pool) for scheme, pool in pools.items()})


def _check_current(**_: Any) -> None:
    if line := _current.get():
        line.check()


@cache
def _droppable(pool: Any) -> Any:
    if getattr(pool, "is_droppable", False):  # Several models may share one client.
        return pool

    class Connection(pool.ConnectionCls):  # type: ignore[misc]
        def getresponse(self, *args: Any, **kwargs: Any) -> Any:
            line, sock = _current.get(), self.sock
            with line.blocking(lambda: sock.shutdown(socket.SHUT_RDWR)) if line else contextlib.nullcontext():
                return super().getresponse(*args, **kwargs)

    return type(pool.__name__, (pool,), {"ConnectionCls": Connection, "is_droppable": True})
