"""The requests in flight on one connection, and the watch that keeps any of them from waiting for ever."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, TypeVar

from ._errors import CallCancelled, CallTimedOut, ServerSilent

T = TypeVar("T")

_SIGNAL_POLL_SECONDS = 0.05
_PROBE_AFTER_SECONDS = 5.0
_WITHDRAW_SECONDS = 1.0  # For a call that timed out to tell the server so.


class Requests:
    """Used only on the connection's event loop."""

    def __init__(self, silence_timeout: float | None) -> None:
        self._silence_timeout = silence_timeout
        self._aborts: set[asyncio.Future[Exception]] = set()
        self._jobs: set[asyncio.Task[Any]] = set()
        self._busy = asyncio.Event()
        self._heard = False
        self._open_questions = 0
        self._asked_at = 0.0
        self._seconds_asking = 0.0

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
        """Wrap a callback during which the server waits for us, so that no limit counts the time that it takes."""

        @wraps(ask)
        async def excused(*args: Any, **kwargs: Any) -> T:
            if not self._open_questions:
                self._asked_at = time.monotonic()
            self._open_questions += 1
            try:
                return await ask(*args, **kwargs)
            finally:
                self._open_questions -= 1
                if not self._open_questions:
                    self._seconds_asking += time.monotonic() - self._asked_at

        return excused

    async def within(self, seconds: float, work: Coroutine[Any, Any, T]) -> T:
        """Wait for the work, or raise `CallTimedOut`. The time stands still while a question is open.

        That holds for every call on the connection, because a question does not say which call it belongs to.
        """
        deadline = self._clock() + seconds
        job = self.spawn(work)
        try:
            while not job.done():
                remaining = deadline - self._clock()
                if remaining <= 0:
                    raise CallTimedOut(f"the call timed out after {seconds:g} seconds")
                await asyncio.wait([job], timeout=max(remaining, _SIGNAL_POLL_SECONDS))
            return job.result()
        finally:
            if job.cancel():
                await asyncio.wait([job], timeout=_WITHDRAW_SECONDS)

    async def watch(self, probe: Callable[[], Awaitable[object]], *, probe_is_harmless: bool) -> None:
        """Probe a quiet server while requests wait, and fail them once it has been silent for too long.

        Silence is counted in turns of this loop, so time for which a callback blocked the thread does not count.
        A probe that could end the transport is held back until the requests would be given up anyway.
        """
        if self._silence_timeout is None:
            return
        turn = min(_PROBE_AFTER_SECONDS, self._silence_timeout / 4)
        probe_at = 0.0 if probe_is_harmless else self._silence_timeout
        give_up_at = max(self._silence_timeout, probe_at + turn)
        probing: asyncio.Future[object] | None = None
        quiet = 0.0
        while await self._busy.wait():
            await asyncio.sleep(turn)
            quiet = 0.0 if self._heard or self._open_questions else quiet + turn
            self._heard = False
            if quiet >= give_up_at:
                reason = f"the MCP server has been silent for {self._silence_timeout:g} seconds (silence_timeout)"
                self.abort(ServerSilent, reason)
                continue
            is_due = quiet >= probe_at and self._aborts and not self._open_questions
            if is_due and (probing is None or probing.done()):
                probing = asyncio.ensure_future(probe())

    def _clock(self) -> float:
        """Return a time in seconds that does not advance while a question is open."""
        now = self._asked_at if self._open_questions else time.monotonic()
        return now - self._seconds_asking

    def _forget(self, job: "asyncio.Task[Any]") -> None:
        self._jobs.discard(job)
        if not job.cancelled():
            job.exception()  # Marks it as seen: whoever wanted it has had it.
