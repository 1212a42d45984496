"""Work in a task of its own, whose owner hears of a cancel before the work does."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

from .flow import Emit

T = TypeVar("T")


class OwnedTask(Generic[T]):
    """Starts `work(emit)` at once. When `wait` returns, it has a `value` or an `error`.

    The work's events are passed to `emit` in the owner's task. If nobody wants them, both `emit`s are None.

    Attributes:
        context: The context variables as the work left them.
    """

    value: T | None = None
    error: BaseException | None = None
    context: contextvars.Context | None = None

    def __init__(self, work: Callable[[Emit | None], Awaitable[T]], emit: Emit | None) -> None:
        self.loop = asyncio.get_running_loop()
        self._emit = emit
        self._events: list[tuple[Any, asyncio.Future[None]]] = []
        self._news: asyncio.Future[None] = self.loop.create_future()
        self.task = self.loop.create_task(self._run(work))
        # A task that is cancelled before its first step never enters `_run`.
        self.task.add_done_callback(self._wake_owner)

    @property
    def owner_is_cancelled(self) -> bool:
        """Whether a cancel is on its way to the owner. Cancelling a task cancels the future that it awaits at once."""
        return self._news.cancelled()

    async def wait(self, on_cancel: Callable[[asyncio.CancelledError], None]) -> None:
        """Pass the work's events on until it has ended. A cancel goes to `on_cancel`, and the wait goes on."""
        try:
            while not self.task.done():
                try:
                    await (self._pass_on() if self._events else self._news)
                except asyncio.CancelledError as cancel:
                    on_cancel(cancel)
                if self._news.done():
                    self._news = self.loop.create_future()
        except BaseException:
            with contextlib.suppress(RuntimeError):  # The garbage collector may close the owner after its loop.
                self.task.cancel()
            raise
        if self.context is None:
            self.error = asyncio.CancelledError()

    async def _hand_to_owner(self, event: Any) -> None:
        """Have the owner pass an event on, and wait until it has."""
        taken = self.loop.create_future()
        self._events.append((event, taken))
        self._wake_owner()
        await taken

    async def _pass_on(self) -> None:
        event, taken = self._events.pop(0)
        if self._emit is not None and not taken.done():
            await self._emit(event)
        if not taken.done():
            taken.set_result(None)

    async def _run(self, work: Callable[[Emit | None], Awaitable[T]]) -> None:
        try:
            self.value = await work(None if self._emit is None else self._hand_to_owner)
        except BaseException as error:  # Also SystemExit, which a task would throw at the event loop.
            self.error = error
        self.context = contextvars.copy_context()
        self.task.remove_done_callback(self._wake_owner)
        self._wake_owner()  # This is one turn of the event loop sooner than the callback.

    def _wake_owner(self, _: object = None) -> None:
        if not self._news.done():
            self._news.set_result(None)
