"""Reads a blocking SDK's response on a thread of its own, for a reader on the event loop."""

import asyncio
import contextlib
import contextvars
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable
from typing import Any

from .line import Line

_SIGNAL_POLL = 0.05  # Seconds. A `threading.Event` cannot be awaited.
_EXIT_WAIT = 1.0  # Seconds. A thread with nothing left to block on needs far less.
_BATCH_WAIT = 0.002  # Seconds. Items that follow each other more closely than this are handed over together.
_END = object()

Post = Callable[[Any], None]


class _Inbox:
    """Items on their way from the thread to the loop.

    Waking the loop costs more than reading an item does. So while items arrive in a burst, the reader looks for them
    on a timer, and only the last one wakes it.
    """

    def __init__(self) -> None:
        self.items: deque[Any] = deque()
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()
        self._next_item_wakes = False
        self._in_burst = False
        self._has_waited = False

    def post(self, item: Any, is_last: bool = False) -> None:
        self.items.append(item)
        if is_last or self._next_item_wakes:
            self._next_item_wakes = False
            with contextlib.suppress(RuntimeError):  # The reader has left and its loop has closed.
                self._loop.call_soon_threadsafe(self._woken.set)

    async def wait(self) -> None:
        """Return when there may be items, and soon enough for the reader to notice a cancel signal."""
        started = self._loop.time()
        self._woken.clear()
        self._next_item_wakes = not self._in_burst
        if not self.items:  # Checked after the flag is set, so that no item goes unnoticed.
            timer = self._loop.call_later(_BATCH_WAIT if self._in_burst else _SIGNAL_POLL, self._woken.set)
            try:
                await self._woken.wait()
            finally:
                timer.cancel()
        if self.items:
            # A response usually opens with several items at once, however long the wait for it was.
            self._in_burst |= not self._has_waited or self._loop.time() - started < _BATCH_WAIT
            self._has_waited = True
        else:
            self._in_burst = False


def pumped(
    produce: Callable[[Line], Iterable[Any]], cancel_signal: threading.Event | None
) -> AsyncGenerator[Any, None]:
    """Like `posted`, for a function that yields its items."""

    def work(line: Line, post: Post) -> None:
        for item in produce(line):
            post(item)

    return posted(work, cancel_signal)


async def posted(
    work: Callable[[Line, Post], None], cancel_signal: threading.Event | None
) -> AsyncGenerator[Any, None]:
    """Yield what `work` posts, until it ends or the signal is set.

    The thread is gone when this ends, unless the SDK is connecting, uploading or backing off. It then ends after that.
    """
    is_cancelled = cancel_signal.is_set if cancel_signal else lambda: False
    if is_cancelled():
        return

    inbox = _Inbox()
    line = Line()
    arguments = (_forward, work, line, inbox)
    thread = threading.Thread(target=contextvars.copy_context().run, args=arguments, name="strands-model", daemon=True)
    thread.start()
    thread_is_done = False
    try:
        while not thread_is_done and not is_cancelled():
            if not inbox.items:
                await inbox.wait()
                continue
            item = inbox.items.popleft()
            thread_is_done = item is _END or isinstance(item, BaseException)
            if not thread_is_done:
                yield item
            elif item is not _END:
                raise item
    finally:
        if thread_is_done or line.drop():
            thread.join(_EXIT_WAIT)


def _forward(work: Callable[[Line, Post], None], line: Line, inbox: _Inbox) -> None:
    line.take()
    try:
        work(line, inbox.post)
    except BaseException as error:
        inbox.post(error, is_last=True)
    else:
        inbox.post(_END, is_last=True)
