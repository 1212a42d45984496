"""Keeps saves in the order in which their state was captured."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext

from .._base.bridge import is_loopless


class SaveOrder:
    """One lock for each thing saved. Capture and write under it, or a slow old write can land on a newer one."""

    def __init__(self) -> None:
        self._locks: dict[str, tuple[asyncio.AbstractEventLoop, asyncio.Lock]] = {}

    def of(self, name: str) -> AbstractAsyncContextManager[None]:
        if is_loopless():
            return nullcontext()
        # Every sync call brings a new event loop, and a lock serves only one.
        loop = asyncio.get_running_loop()
        if name not in self._locks or self._locks[name][0] is not loop:
            self._locks[name] = (loop, asyncio.Lock())
        return self._locks[name][1]
