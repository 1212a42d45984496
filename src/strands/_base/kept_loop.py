"""The event loop on which a thread's sync calls run.

It is kept between calls, because an SDK's open connections belong to one loop, and a new loop costs more than a
whole call to a fast model. It is closed when its thread or the process ends.
"""

from __future__ import annotations

import asyncio
import os
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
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

    def renew_executor(self) -> None:
        self.executor = CallExecutor(thread_name_prefix="asyncio")
        self.loop.set_default_executor(self.executor)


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
