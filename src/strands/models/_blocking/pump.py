"""Reads a blocking SDK's response on a thread of its own, for a reader on the event loop."""

import asyncio
import contextlib
import contextvars
import threading
from collections.abc import AsyncGenerator, Callable, Iterable
from typing import Any

from .line import Line

_SIGNAL_POLL = 0.05  # Seconds. A `threading.Event` cannot be awaited.
_EXIT_WAIT = 1.0  # Seconds. A thread with nothing left to block on needs far less.
_END, _WAKE = object(), object()


async def pumped(
    produce: Callable[[Line], Iterable[Any]], cancel_signal: threading.Event | None
) -> AsyncGenerator[Any, None]:
    """Yield what `produce` yields, until it ends or the signal is set.

    The thread is gone when this ends, unless the SDK is connecting, uploading or backing off. It then ends after that.
    """
    loop, inbox, line = asyncio.get_running_loop(), asyncio.Queue[Any](), Line()
    is_cancelled = cancel_signal.is_set if cancel_signal else lambda: False
    if is_cancelled():
        return

    watch: asyncio.TimerHandle | None = None

    def post(item: Any) -> None:
        with contextlib.suppress(RuntimeError):  # The reader has left and its loop has closed.
            loop.call_soon_threadsafe(inbox.put_nowait, item)

    def watch_signal() -> None:
        nonlocal watch
        watch = loop.call_later(_SIGNAL_POLL, watch_signal)
        if is_cancelled():
            inbox.put_nowait(_WAKE)

    arguments = (_forward, produce, line, post)
    thread = threading.Thread(target=contextvars.copy_context().run, args=arguments, name="strands-model", daemon=True)
    thread.start()
    if cancel_signal:
        watch_signal()
    thread_is_done = False
    try:
        while not is_cancelled():
            item = await inbox.get()
            thread_is_done = item is _END or isinstance(item, BaseException)
            if item is _END or is_cancelled():
                break
            if thread_is_done:
                raise item
            if item is not _WAKE:
                yield item
    finally:
        if watch:
            watch.cancel()
        if thread_is_done or line.drop():
            thread.join(_EXIT_WAIT)


def _forward(produce: Callable[[Line], Iterable[Any]], line: Line, post: Callable[[Any], None]) -> None:
    line.take()
    try:
        for item in produce(line):
            post(item)
    except BaseException as error:
        post(error)
    else:
        post(_END)
