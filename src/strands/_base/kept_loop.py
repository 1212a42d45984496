"""The event loop on which a thread's sync calls run.

It is kept between calls, because an SDK's open connections belong to one loop, and a new loop costs more than a
whole call to a fast model. It is closed when its thread or the process ends.
"""

from __future__ import annotations

import asyncio
import os
import threading
import weakref
from collections.abc import Callable, MutableMapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from .waiting import running_loop

T = TypeVar("T")

_local = threading.local()
# A forked child shares these loops' file descriptors with its parent. To close one would break the parent's.
_inherited: list[asyncio.AbstractEventLoop] = []


class CallExecutor(ThreadPoolExecutor):
    """The loop's default executor. It notes its use, so that a call which started no thread waits for none."""

    was_used = False

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        self.was_used = True
        return super().submit(function, *args, **kwargs)


class KeptLoop:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.process = os.getpid()
        self.close = weakref.finalize(self, _close, self.loop, self.process)
        self.renew_executor()
        self._timers: weakref.WeakValueDictionary[int, asyncio.TimerHandle] = weakref.WeakValueDictionary()
        # `call_later` goes through `call_at`, and asyncio has no public list of a loop's timers.
        self.loop.call_at = partial(_noting_timer, self.loop.call_at, self._timers)  # type: ignore[method-assign, assignment]

    def cancel_timers(self) -> None:
        """A timer that one call has left, such as one that cancels its agent, must not fire during the next."""
        if self._timers:
            for timer in list(self._timers.values()):
                timer.cancel()
            self._timers.clear()

    def renew_executor(self) -> None:
        self.executor = CallExecutor(thread_name_prefix="asyncio")
        self.loop.set_default_executor(self.executor)


def _noting_timer(
    call_at: Callable[..., asyncio.TimerHandle], timers: MutableMapping[int, Any], /, *args: Any, **kwargs: Any
) -> asyncio.TimerHandle:
    timer = call_at(*args, **kwargs)
    timers[id(timer)] = timer
    return timer


def loop_of_this_thread() -> KeptLoop:
    kept: KeptLoop | None = getattr(_local, "kept", None)
    if kept is None or kept.process != os.getpid() or kept.loop.is_closed():
        kept = _local.kept = KeptLoop()
    return kept


def close_loop_of_this_thread() -> None:
    if (kept := vars(_local).pop("kept", None)) is not None:
        kept.close()


def _close(loop: asyncio.AbstractEventLoop, process: int) -> None:
    if process != os.getpid():
        _inherited.append(loop)
    elif not (loop.is_running() or loop.is_closed()):  # A daemon thread may still be in a call when the process ends.
        try:
            if running_loop() is None:
                loop.run_until_complete(loop.shutdown_asyncgens())
        finally:
            loop.close()
