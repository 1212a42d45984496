"""Waiting for work on stores."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


async def outcomes(calls: Iterable[Awaitable[T]]) -> list[T | BaseException]:
    """Run the calls side by side, so that neither a slow store nor a failing one holds up the others."""
    return await asyncio.gather(*calls, return_exceptions=True)


async def finished(task: "asyncio.Future[Any]") -> None:
    """Wait for a task without cancelling it on the way out. It may belong to another thread's loop."""
    if task.get_loop() is asyncio.get_running_loop():
        await asyncio.wait([task])
    while not task.done() and task.get_loop().is_running():
        await asyncio.sleep(0.01)
