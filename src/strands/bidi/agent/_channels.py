"""The two things that the tasks of a conversation share: its outgoing events, and the right to write."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any

from ...types.exceptions import ConcurrencyException

_BACKLOG = 64
_holding = ContextVar[object]("strands_bidi_writer", default=None)


class Outbox:
    """Events for `receive`. Putting never waits; a producer that can afford to calls `room` afterwards."""

    def __init__(self) -> None:
        self._events: asyncio.Queue[Any] = asyncio.Queue()
        self._taken = asyncio.Event()
        self._closed = False
        self.error: BaseException | None = None

    def put(self, event: Any) -> None:
        if not self._closed:
            self._events.put_nowait(event)

    async def room(self) -> None:
        while self._events.qsize() >= _BACKLOG:
            self._taken.clear()
            await self._taken.wait()

    def close(self, error: BaseException | None = None) -> None:
        """End the stream after the events so far. Only the first close counts."""
        if not self._closed:
            self._closed = True
            self.error = error
            self._events.put_nowait(None)

    async def take(self) -> Any:
        """Return the next event, and at the end None or the error."""
        event = await self._events.get()
        self._taken.set()
        if event is None:
            self._events.put_nowait(None)  # For any other reader.
            if self.error:
                raise self.error
        return event


class WriteLock:
    """Held while the history or the connection changes, so that the model and the record agree on the order."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._hold: object = None

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        if self._hold is not None and _holding.get() is self._hold:
            raise ConcurrencyException(
                "Cannot send from a hook on a message or a coming restart, which would wait for itself; send after it"
            )
        async with self._lock:
            self._hold = object()
            token = _holding.set(self._hold)
            try:
                yield
            finally:
                self._hold = None
                _holding.reset(token)
