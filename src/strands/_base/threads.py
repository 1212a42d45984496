"""Threads for blocking calls. There is no limit on their number, so a call that waits for others never starves them."""

import contextlib
import os
import threading
from collections.abc import Callable
from contextvars import ContextVar
from queue import Empty, SimpleQueue

from .kept_loop import close_loop_of_this_thread

Job = Callable[[], Callable[[], None]]
"""Does the work, and gives the function that reports it."""

_IDLE_SECONDS = 1

_current: ContextVar["Workers | None"] = ContextVar("strands_workers", default=None)


class Workers:
    """Within a `with` block, threads that have finished a job wait for the next. They end with the block.

    Starting a thread costs more than the rest of a tool cycle. A block inside another shares the outer one's threads.
    """

    def __init__(self) -> None:
        self._idle: list[tuple[threading.Thread, SimpleQueue[Job | None]]] = []
        self._lock = threading.Lock()
        self._process: int | None = None

    def __enter__(self) -> None:
        if _open_workers() is None:
            self._process, self._token = os.getpid(), _current.set(self)

    def __exit__(self, *_: object) -> None:
        if self._process is None:
            return
        with self._lock:
            self._process, idle, self._idle = None, self._idle, []
        for _thread, inbox in idle:
            inbox.put(None)
        for thread, _inbox in idle:
            thread.join()
        with contextlib.suppress(ValueError):  # The garbage collector closes a coroutine in some other context.
            _current.reset(self._token)

    @property
    def is_open(self) -> bool:
        return self._process == os.getpid()  # A forked child has none of the threads.

    def submit(self, job: Job) -> None:
        with self._lock:
            inbox = self._idle.pop()[1] if self._idle else None
        if inbox is None:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), name="strands-worker").start()
        inbox.put(job)

    def _serve(self, inbox: "SimpleQueue[Job | None]") -> None:
        stays = True
        while stays and (job := self._next_job(inbox)) is not None:
            report = job()
            with self._lock:  # Before the report, so that the caller's next job finds this thread.
                if stays := self._process is not None:
                    self._idle.append((threading.current_thread(), inbox))
            report()
            del job, report
        close_loop_of_this_thread()

    def _next_job(self, inbox: "SimpleQueue[Job | None]") -> Job | None:
        """Wait only briefly: a stream that is dropped unread never leaves its block, and Python waits for threads."""
        try:
            return inbox.get(timeout=_IDLE_SECONDS)
        except Empty:
            with self._lock:
                if (place := (threading.current_thread(), inbox)) in self._idle:
                    self._idle.remove(place)
                    return None
            return inbox.get()  # It has just been picked.


def start(job: Job) -> None:
    (_open_workers() or Workers()).submit(job)


def _open_workers() -> Workers | None:
    workers = _current.get()
    return workers if workers is not None and workers.is_open else None
