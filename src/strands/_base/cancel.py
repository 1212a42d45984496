"""The signal that asks running work to stop, and a way to end a wait on it."""

import asyncio
import contextlib
import threading
import types
from collections.abc import Callable, Coroutine, Generator
from typing import Any, TypeVar

from .flow import Out
from .waiting import call_on

T = TypeVar("T")

_POLL_SECONDS = 0.02


class Stopped(Exception):
    """`until_cancelled` ended a wait."""


class CancelToken(threading.Event):
    """An event that tells its listeners when it is set. Any thread may set it."""

    def __init__(self) -> None:
        super().__init__()
        self.forced = self._raised = False  # A flag of its own, since it is read for every token.
        self._listeners: list[Callable[[], None]] = []
        self._polled: list[threading.Event] = []

    def set(self, *, force: bool = False) -> None:
        self.forced = self.forced or force
        self._raised = True
        super().set()
        for listener in self._listeners.copy():
            listener()

    def clear(self) -> None:
        self.forced = False
        if self._raised:
            self._raised = False
            super().clear()

    def is_set(self) -> bool:
        if self._polled and not self._raised and any(source.is_set() for source in self._polled):
            self.set()
        return self._raised

    def listen(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call the listener on each `set`, and now if that has happened. Returns the way to stop listening."""
        self._listeners.append(listener)
        if self.is_set():
            listener()
        return lambda: self._listeners.remove(listener)

    def follow(self, source: threading.Event) -> Callable[[], None]:
        """Be set when the source is. Returns the way to stop following."""
        if isinstance(source, CancelToken):
            return source.listen(lambda: None if self._has_heard(source) else self.set(force=source.forced))
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def poll() -> None:  # A plain event cannot call back, and a thread to wait on it could not be ended.
            nonlocal timer
            if not self.is_set():
                timer = loop.call_later(_POLL_SECONDS, poll)

        def stop() -> None:
            timer.cancel()
            self._polled.remove(source)

        self._polled.append(source)
        timer = loop.call_later(_POLL_SECONDS, poll)
        return stop

    def _has_heard(self, source: "CancelToken") -> bool:
        return self._raised and self.forced >= source.forced


@types.coroutine
def until_cancelled(
    work: Coroutine[Any, Any, T], token: CancelToken, *, forced: bool = False
) -> Generator[Any, Any, T]:
    """Await the work, but cancel what it waits for once the token is set (with `forced`, set by force).

    It needs no task of its own, and costs nothing until the work really waits.

    Raises:
        Stopped: The token ended the work.
    """
    fired = False

    def interrupt(awaited: "asyncio.Future[Any]") -> None:
        nonlocal fired
        if not fired and (token.forced or not forced):
            fired = awaited.cancel()

    step: Callable[[Any], Any] = work.send
    value: Any = None
    while True:
        try:
            awaited = step(value)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        except asyncio.CancelledError:
            if fired and not _task_is_cancelling():
                raise Stopped from None
            raise
        unlisten = None
        if awaited is None:  # A bare `sleep(0)` has no future to cancel.
            if not fired and token.is_set() and (token.forced or not forced):
                fired, step, value = True, work.throw, asyncio.CancelledError()
                continue
        elif type(awaited) is not Out and isinstance(awaited, asyncio.Future):
            unlisten = token.listen(_later(interrupt, awaited))
        try:
            step, value = work.send, (yield awaited)
        except BaseException as error:
            step, value = work.throw, error
        finally:
            if unlisten is not None:
                unlisten()


def _later(action: Callable[[Any], None], future: "asyncio.Future[Any]") -> Callable[[], None]:
    return lambda: call_on(future.get_loop(), action, future)


def _task_is_cancelling() -> bool:
    with contextlib.suppress(AttributeError):  # Python 3.10 cannot tell.
        return bool(asyncio.current_task().cancelling())  # type: ignore[union-attr, attr-defined, unused-ignore]
    return False
