"""Crossings between sync and async code. Both directions carry the caller's context variables."""

import asyncio
import contextvars
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing
from functools import partial
from typing import Any, ParamSpec, TypeVar

from . import threads
from .forks import call_variable
from .kept_loop import KeptLoop, loop_of_this_thread
from .replay import running_workflow
from .waiting import call_on, running_loop

P = ParamSpec("P")
T = TypeVar("T")

_short_lived_loop = contextvars.ContextVar[asyncio.AbstractEventLoop | None]("strands_sync_loop", default=None)
_lent_thread = contextvars.ContextVar[int | None]("strands_lent_thread", default=None)
_may_block = call_variable("strands_may_block", False)


def run_sync(start: Callable[[], Awaitable[T]]) -> T:
    """Run async work to its end from sync code, whether or not this thread already runs an event loop."""
    if running_loop() is None:
        return _run_on(loop_of_this_thread(), start)

    outcome: list[tuple[Any, BaseException | None]] = []
    context = contextvars.copy_context()
    kept = KeptLoop()
    ended = threading.Event()

    def work() -> None:
        outcome.append(_attempt(lambda: context.run(_run_on, kept, start)))
        _attempt(kept.close)
        ended.set()

    thread = threading.Thread(target=work, name="strands-sync")
    try:
        thread.start()
        ended.wait()  # Not `join`: before Python 3.13, one that is interrupted takes the thread for ended.
    except BaseException:  # Ctrl-C. The work must not go on behind the caller's back.
        call_on(kept.loop, _cancel_all, kept.loop)
        if thread in threading.enumerate():
            ended.wait()
        raise
    thread.join()
    return _unwrap(*outcome[0])  # type: ignore[no-any-return]


def loop_ends_with_call() -> bool:
    """Tell whether the running loop belongs to `run_sync`, which cancels the tasks left on it when it returns."""
    return _short_lived_loop.get() is asyncio.get_running_loop()


def run_without_loop(start: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Run async code on this thread, if all that it ever awaits is `run_in_thread` or `run_to_completion`."""
    token = _may_block.set(True)
    try:
        with closing(start()) as work:
            work.send(None)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    finally:
        _may_block.reset(token)
    raise RuntimeError("This code waits for an event loop, and so needs run_sync")


def is_on_lent_thread() -> bool:
    """Tell whether this is the very thread on which `run_in_thread` has called a function."""
    return _lent_thread.get() == threading.get_ident()


def is_loopless() -> bool:
    return _may_block.get()


async def run_in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a blocking function on another thread. A caller that is cancelled stops waiting, and the call goes on."""
    if _may_block.get():
        return function(*args, **kwargs)
    return _unwrap(*await _start(partial(function, *args, **kwargs), for_store=False))  # type: ignore[no-any-return]


async def run_to_completion(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Like `run_in_thread`, but a cancelled caller waits for the call to end. For writes that must not trail."""
    if _may_block.get():
        return function(*args, **kwargs)
    done = _start(partial(function, *args, **kwargs), for_store=True)
    cancelled: asyncio.CancelledError | None = None
    while not done.done():
        try:
            await asyncio.shield(done)
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled is not None:
        raise cancelled
    return _unwrap(*done.result())  # type: ignore[no-any-return]


def _start(function: Callable[[], Any], *, for_store: bool) -> "asyncio.Future[tuple[Any, BaseException | None]]":
    if running_workflow() is not None:  # The call would run again in each replay, and could never report back.
        raise RuntimeError(
            "Blocking code cannot run inside a Temporal workflow. "
            "Make the tool `async def`, or make it an activity and pass it through activity_as_tool()."
        )
    loop = asyncio.get_running_loop()
    done: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()
    context = contextvars.copy_context()

    def deliver(outcome: tuple[Any, BaseException | None]) -> None:
        if not done.cancelled():
            done.set_result(outcome)

    def work() -> Callable[[], None]:
        context.run(_lent_thread.set, threading.get_ident())
        outcome = _attempt(lambda: context.run(function))
        return lambda: call_on(loop, deliver, outcome)

    threads.start(work, for_store=for_store)
    return done


def _attempt(function: Callable[[], Any]) -> tuple[Any, BaseException | None]:
    try:
        return function(), None
    except BaseException as error:
        return None, error


def _unwrap(value: Any, error: BaseException | None) -> Any:
    if error is not None:
        raise error
    return value


def _run_on(kept: KeptLoop, start: Callable[[], Awaitable[T]]) -> T:
    """Run the work, and then end what it has left behind, as `asyncio.run` does."""
    loop = kept.loop

    async def main() -> T:
        _short_lived_loop.set(loop)
        return await start()

    try:
        return loop.run_until_complete(main())
    finally:
        if kept.executor.was_used or asyncio.all_tasks(loop):
            loop.run_until_complete(_wind_down(kept))
        kept.cancel_timers()


async def _wind_down(kept: KeptLoop) -> None:
    if leftovers := _cancel_all(kept.loop):
        await asyncio.gather(*leftovers, return_exceptions=True)
    if kept.executor.was_used:
        executor = kept.executor
        kept.renew_executor()
        await run_in_thread(executor.shutdown)  # The loop runs meanwhile, since those threads may be waiting for it.


def _cancel_all(loop: asyncio.AbstractEventLoop) -> "set[asyncio.Task[Any]]":
    others = asyncio.all_tasks(loop) - {asyncio.current_task()}
    for task in others:
        task.cancel()
    return others
