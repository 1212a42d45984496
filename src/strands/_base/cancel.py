"""The signal that asks running work to stop, and a way to end a wait on it."""

import asyncio
import threading
import types
from collections.abc import Callable, Coroutine, Generator
from typing import Any, TypeVar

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
    cancellation = _Cancellation(token, forced)
    step: Callable[[Any], Any] = work.send
    value: Any = None
    try:
        while True:
            awaited, unlisten = step(value), None
            if awaited is None and cancellation.is_due:  # A bare `sleep(0)`, which has no future.
                cancellation.fire(asyncio.current_task())
            elif type(awaited) is not tuple and isinstance(awaited, asyncio.Future):
                unlisten = cancellation.watch(awaited)
            try:
                step, value = work.send, (yield awaited)
            except BaseException as error:
                step, value = work.throw, error
            finally:
                if unlisten is not None:
                    unlisten()
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    except asyncio.CancelledError:
        if cancellation.withdraw():
            raise Stopped from None
        raise
    finally:
        value = None  # An exception here would refer to this frame.
        cancellation.withdraw()


class _Cancellation:
    """Cancels a task at most once, and takes that back afterwards, as `asyncio.timeout` does."""

    _task: Any = None
    _spent = False

    def __init__(self, token: CancelToken, forced: bool) -> None:
        self._token, self._forced = token, forced

    @property
    def is_due(self) -> bool:
        return not self._spent and self._token.is_set() and (self._token.forced or not self._forced)

    def watch(self, awaited: "asyncio.Future[Any]") -> Callable[[], None]:
        task = asyncio.current_task()

        def check() -> None:
            if self.is_due and not awaited.done():  # Else the task has moved on, or is about to.
                self.fire(task)

        return self._token.listen(lambda: call_on(awaited.get_loop(), check))

    def fire(self, task: Any) -> None:
        self._spent, self._task, self._others = True, task, getattr(task, "cancelling", int)()
        task.cancel()

    def withdraw(self) -> bool:
        """Tell whether this was the only reason for a cancellation. Python 3.10 keeps no count, and says yes."""
        task, self._task = self._task, None
        return task is not None and getattr(task, "uncancel", int)() <= self._others
