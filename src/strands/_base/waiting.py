"""Waits that work across threads and event loops: the agents of one tree may each run on a loop of their own."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from .forks import process_lock

# Guards a few statements at a time. One lock for all leaves the objects that use it free to be copied.
_bookkeeping = process_lock()

_YEAR_2001 = 1e9


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def now() -> float:
    """Seconds since the epoch. A loop that keeps calendar time itself is believed, so that Temporal can replay."""
    loop = running_loop()
    return reading if loop is not None and (reading := loop.time()) > _YEAR_2001 else time.time()


def call_on(loop: asyncio.AbstractEventLoop, action: Callable[..., object], *args: Any) -> None:
    """Have the loop call the action soon, from any thread."""
    if running_loop() is loop:
        loop.call_soon(action, *args)
    else:
        with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody waits any more.
            loop.call_soon_threadsafe(action, *args)


def wake(waiter: "asyncio.Future[None]") -> None:
    call_on(waiter.get_loop(), lambda: None if waiter.done() else waiter.set_result(None))


class Changes:
    """Lets coroutines wait for a condition that other threads bring about."""

    def __init__(self) -> None:
        self._waiters: list[asyncio.Future[None]] = []
        self._listeners: list[Callable[[], None]] = []

    def listen(self, listener: Callable[[], None]) -> None:
        """Have each later change call the listener, on the thread that made the change."""
        self._listeners.append(listener)

    def announce(self) -> None:
        for listener in self._listeners:
            listener()
        for waiter in self._waiters.copy():
            wake(waiter)

    async def wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.append(waiter)
            try:
                if not condition():
                    await waiter
            finally:
                self._waiters.remove(waiter)


class Turns:
    """An async lock that is handed on in order of arrival, whichever loop or thread each user is on."""

    def __init__(self) -> None:
        self._line: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        place = asyncio.get_running_loop().create_future()
        with _bookkeeping:
            self._line.append(place)
            if len(self._line) == 1:
                return
        try:
            await place
        except BaseException:
            self._leave(place)
            raise

    async def __aexit__(self, *_: object) -> None:
        self._leave(self._line[0])

    def _leave(self, place: "asyncio.Future[None]") -> None:
        with _bookkeeping:
            was_first = self._line[0] is place
            self._line.remove(place)
            successor = self._line[0] if was_first and self._line else None
        if successor is not None:
            wake(successor)
