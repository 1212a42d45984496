"""The requests in flight on one connection, and the watch that keeps any of them from waiting for ever."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, TypeVar

from ._errors import CallCancelled, ServerSilent

T = TypeVar("T")

_SIGNAL_POLL_SECONDS = 0.05
_PROBE_AFTER_SECONDS = 5.0


class Requests:
    """Used only on the connection's event loop."""

    def __init__(self, silence_timeout: float | None) -> None:
        self._silence_timeout = silence_timeout
        self._aborts: set[asyncio.Future[Exception]] = set()
        self._jobs: set[asyncio.Task[Any]] = set()
        self._busy = asyncio.Event()
        self._heard = False
        self._open_questions = 0

    def spawn(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Start a task that `wind_down` will end."""
        job = asyncio.ensure_future(work)
        self._jobs.add(job)
        job.add_done_callback(self._forget)
        return job

    async def run(self, work: Coroutine[Any, Any, T], cancel_signal: threading.Event | None) -> T:
        """Wait for the work, its signal or `abort`. Abandoned work says its goodbyes without holding up the caller."""
        job = self.spawn(work)
        abort: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self._aborts.add(abort)
        self._busy.set()
        either: list[asyncio.Future[Any]] = [job, abort]
        poll = None if cancel_signal is None else _SIGNAL_POLL_SECONDS
        try:
            while True:
                await asyncio.wait(either, timeout=poll, return_when=asyncio.FIRST_COMPLETED)
                succeeded = job.done() and not job.cancelled() and job.exception() is None
                if abort.done() and not succeeded:
                    raise abort.result()
                if job.done():
                    return job.result()
                if cancel_signal is not None and cancel_signal.is_set():
                    raise CallCancelled
        finally:
            job.cancel()
            self._aborts.discard(abort)
            if not self._aborts:
                self._busy.clear()
                self._heard = True  # The next request starts a new count.

    def abort(self, kind: type[Exception], reason: str) -> None:
        """Fail every request that is waiting."""
        for abort in self._aborts:
            if not abort.done():
                abort.set_result(kind(reason))

    async def wind_down(self, seconds: float) -> None:
        """Give the aborted requests a moment to tell the server."""
        if self._jobs:
            await asyncio.wait(self._jobs, timeout=seconds)

    def note_life(self) -> None:
        """Note that the server has sent something."""
        self._heard = True

    def excusing(self, ask: Callable[..., Awaitable[T]]) -> Callable[..., Awaitable[T]]:
        """Wrap a callback during which the server waits for us, so that its silence is not held against it."""

        @wraps(ask)
        async def excused(*args: Any, **kwargs: Any) -> T:
            self._open_questions += 1
            try:
                return await ask(*args, **kwargs)
            finally:
                self._open_questions -= 1

        return excused

    async def watch(self, probe: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Probe a quiet server while requests wait, and fail them once it has been silent for too long.

        Silence is counted in turns of this loop, so time for which a callback blocked the thread does not count.
        """
        if self._silence_timeout is None:
            return
        turn = min(_PROBE_AFTER_SECONDS, self._silence_timeout / 4)
        probing: asyncio.Future[None] | None = None
        quiet = 0.0
        while await self._busy.wait():
            await asyncio.sleep(turn)
            quiet = 0.0 if self._heard or self._open_questions else quiet + turn
            self._heard = False
            if quiet >= self._silence_timeout:
                reason = f"the MCP server has been silent for {self._silence_timeout:g} seconds (silence_timeout)"
                self.abort(ServerSilent, f"{reason}; the call may still take effect")
            elif self._aborts and not self._open_questions and (probing is None or probing.done()):
                probing = asyncio.ensure_future(probe())

    def _forget(self, job: "asyncio.Task[Any]") -> None:
        self._jobs.discard(job)
        if not job.cancelled():
            job.exception()  # Marks it as seen: whoever wanted it has had it.
