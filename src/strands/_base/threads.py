"""Threads for blocking calls. Tools get them without limit, so a call that waits for others never starves them."""

import asyncio
import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from queue import Empty, SimpleQueue

from .forks import after_fork
from .kept_loop import close_loop_of_this_thread

Job = Callable[[], Callable[[], None]]
"""Does the work, and gives the function that reports it."""

_IDLE_SECONDS = 1
_MOST_THREADS_FOR_STORES = 32

_current: ContextVar["Workers | None"] = ContextVar("strands_workers", default=None)
_by_loop: dict[asyncio.AbstractEventLoop, "Workers"] = {}
after_fork(_by_loop.clear)


@contextlib.contextmanager
def keeping_threads() -> Iterator[None]:
    """Within the block, threads that have finished a job wait for the next: to start one costs more than a tool cycle.

    The blocks on one event loop, and those inside them, share their threads. These end with the last block.
    """
    if _open_workers() is not None:
        yield
        return
    loop = asyncio.get_running_loop()
    workers = _by_loop.get(loop) or _by_loop.setdefault(loop, Workers(loop))
    workers.users += 1
    token = _current.set(workers)
    try:
        yield
    finally:
        workers.users -= 1
        if not workers.users:
            _by_loop.pop(loop, None)
            workers.close()
        with contextlib.suppress(ValueError):  # The garbage collector closes a coroutine in some other context.
            _current.reset(token)


class Workers:
    def __init__(self, loop: asyncio.AbstractEventLoop | None) -> None:
        """With no `loop`, a thread ends with its job."""
        self.users = 0
        self._loop = loop
        self._process = None if loop is None else os.getpid()
        self._lock = threading.Lock()
        self._idle: list[tuple[threading.Thread, SimpleQueue[Job | None]]] = []
        self._store_jobs: deque[Job] = deque()
        self._store_threads = 0

    @property
    def is_open(self) -> bool:
        return self._process == os.getpid()  # A forked child has none of the threads.

    def close(self) -> None:
        if not self.is_open:
            return
        with self._lock:
            self._process = None
            idle = self._idle
            self._idle = []
        for _thread, inbox in idle:
            inbox.put(None)
        for thread, _inbox in idle:
            thread.join()

    def submit(self, job: Job) -> None:
        with self._lock:
            inbox = self._idle.pop()[1] if self._idle else None
        if inbox is None:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), name="strands-worker").start()
        inbox.put(job)

    def submit_for_store(self, job: Job) -> None:
        """Run the job on one of a limited number of threads."""
        if asyncio.get_running_loop() is not self._loop:  # It may come from a job that holds one of those threads.
            self.submit(job)
            return
        with self._lock:
            if self._store_threads == _MOST_THREADS_FOR_STORES:
                self._store_jobs.append(job)
                return
            self._store_threads += 1
        self.submit(lambda: self._drain_store_jobs(job))

    def _drain_store_jobs(self, job: Job) -> Callable[[], None]:
        while True:
            report = job()
            with self._lock:
                if not self._store_jobs:
                    self._store_threads -= 1
                    return report
                job = self._store_jobs.popleft()
            report()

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


def start(job: Job, *, for_store: bool) -> None:
    workers = _open_workers() or Workers(None)
    (workers.submit_for_store if for_store else workers.submit)(job)


def _open_workers() -> Workers | None:
    workers = _current.get()
    return workers if workers is not None and workers.is_open else None
