"""Plain coroutines that hand out events.

Work awaits `hand_out(event)` at any depth, and `Events` turns it into an async iterator. A stack of async generators
would cost a resume for each layer and event, and its cleanup would be left to the garbage collector.
"""

import asyncio
import contextvars
import types
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator, Sequence
from contextlib import aclosing
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")

Emit = Callable[[Any], Awaitable[None]]
Job = Callable[[], Coroutine[Any, Any, object]]


class HandlerRaised(asyncio.CancelledError):
    """Ends the run as a closed stream would, so that nothing takes the handler's error for a tool's or the model's."""

    def __init__(self, error: Exception) -> None:
        super().__init__(error)
        self.error = error


@types.coroutine
def hand_out(*events: Any) -> Generator[Any, None, None]:
    """Await this to give events to the nearest `Events`. It returns when the reader asks for the next one."""
    yield events  # No event loop takes a tuple, so it cannot be mistaken.


class Shortcut(Generic[T]):
    """Await this to have the nearest `Events` drive some work itself, so that its events skip the callers."""

    def __init__(self, work: Generator[Any, Any, T]) -> None:
        self.work = work

    def __await__(self) -> Generator["Shortcut[T]", T, T]:
        return (yield self)


class Events(Generic[T]):
    """The events of a coroutine, which runs in a context of its own. Closing the iterator cancels it."""

    result: T

    def __init__(self, start: Callable[[], Coroutine[Any, Any, T]], on_idle: Callable[[bool], None] | None = None):
        """`on_idle` hears when the work starts and stops waiting for the reader."""
        self._start = start
        self._on_idle = on_idle

    async def read(self, last: Callable[[T], Any] | None = None) -> AsyncGenerator[Any, None]:
        """Yield the events, and then what `last` makes of the result."""
        run, on_idle, closed = contextvars.copy_context().run, self._on_idle, False
        work: Any = self._start()
        waiting: list[Any] = []  # What has taken a shortcut.
        step, value = work.send, cast(Any, None)
        while True:
            try:
                signal = run(step, value)
            except BaseException as end:
                if waiting:
                    work = waiting.pop()
                    step, value = (work.send, end.value) if isinstance(end, StopIteration) else (work.throw, end)
                    continue
                if isinstance(end, StopIteration):
                    self.result = end.value
                    break
                if closed and isinstance(end, asyncio.CancelledError):
                    return
                raise
            step, value = work.send, None
            try:
                if type(signal) is tuple:
                    for event in () if closed else signal:
                        if on_idle is None:
                            yield event
                        else:
                            on_idle(True)
                            yield event
                            on_idle(False)
                elif type(signal) is Shortcut:
                    waiting.append(work)
                    work = signal.work
                    step = work.send
                else:
                    await _pass_up(signal)
            except GeneratorExit:
                closed, step, value = True, work.throw, asyncio.CancelledError()
            except BaseException as error:
                step, value = work.throw, error
        if last is not None and not closed:
            yield last(self.result)


@types.coroutine
def _pass_up(signal: Any) -> Generator[Any, None, None]:
    yield signal


async def fan_out(jobs: Sequence[Job], *, streaming: bool) -> None:
    """Run each job as a task, and pass their events on if `streaming`. No task outlives the call.

    The first failure cancels the other jobs and is raised.
    """
    loop = asyncio.get_running_loop()
    mail: deque[tuple[Any, asyncio.Future[None]]] = deque()
    failures: list[BaseException] = []
    remaining = len(jobs)
    bell = loop.create_future()

    def ring() -> None:
        if not bell.done():
            bell.set_result(None)

    async def relay(job: Job) -> None:
        async with aclosing(Events(job).read()) as events:
            async for event in events:
                mail.append((event, taken := loop.create_future()))
                ring()
                await taken

    async def guard(job: Job) -> None:
        nonlocal remaining
        try:
            await (relay(job) if streaming else job())
        except BaseException as error:  # Also SystemExit, which a task would throw at the event loop.
            failures.append(error)
        remaining -= 1
        if failures or not remaining:
            ring()

    tasks = [loop.create_task(guard(job)) for job in jobs]
    try:
        while remaining and not failures:
            if mail:
                event, taken = mail.popleft()
                await hand_out(event)
                if not taken.done():
                    taken.set_result(None)
            else:
                await bell
                bell = loop.create_future()
        if failures:
            raise failures[0]
    finally:
        if remaining:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


@types.coroutine
def in_own_context(work: Coroutine[Any, Any, object]) -> Generator[Any, Any, None]:
    """Await work with context variables of its own. It is cheaper than a task."""
    context, has_waited = contextvars.copy_context(), False
    step: Callable[[Any], Any] = work.send
    value: Any = None
    try:
        while True:
            awaited, has_waited = context.run(step, value), True
            try:
                step, value = work.send, (yield awaited)
            except BaseException as error:
                step, value = work.throw, error
    except StopIteration:
        pass
    finally:
        value = None  # An exception here would refer to this frame.
    if not has_waited:
        yield  # Else timers and cancels might never get their turn.
