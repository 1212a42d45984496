"""The connection pools of one SDK client, which may be used on any number of event loops, in turn or at once.

A pool is not thread-safe, so it serves one loop at a time. When the loop of a sync call ends, its pool waits for the
next sync call with its connections open. The pool of any other loop closes with that loop.
"""

import asyncio
import functools
import os
import socket
import sys
import weakref
from collections.abc import AsyncGenerator
from typing import Any

from ..._base.bridge import loop_ends_with_call
from .sockets import detach_from_loop


class KeptConnections:
    """Sends requests through pools of an SDK's `DefaultAsyncHttpxClient`. They close when this object is collected."""

    def __init__(self, pool_class: Any) -> None:
        self._pool_class = pool_class
        self._process = os.getpid()
        # For each loop, its pool and the generator that holds it.
        self._in_use: dict[asyncio.AbstractEventLoop, tuple[Any, AsyncGenerator[Any, None]]] = {}
        self._idle: list[Any] = []
        self._sockets: set[socket.socket] = set()
        weakref.finalize(self, _close_all, self._sockets)

    async def send(self, request: Any, **options: Any) -> Any:
        if self._process != os.getpid():
            self._forget_the_parents()
        loop = asyncio.get_running_loop()
        if loop not in self._in_use:
            for ended in [known for known in list(self._in_use) if known.is_closed()]:
                self._in_use.pop(ended, None)
            holder = self._hold_a_pool()
            self._in_use[loop] = (await anext(holder), holder)
        return await self._in_use[loop][0].send(request, **options)

    async def aclose(self) -> None:
        """Close the pool of the running loop, and the idle ones."""
        if held := self._in_use.pop(asyncio.get_running_loop(), None):
            await held[1].aclose()
        while self._idle:
            await self._idle.pop().aclose()

    def _hold_a_pool(self) -> AsyncGenerator[Any, None]:
        if not loop_ends_with_call():
            return _until_the_loop_ends(self._new_pool(), None)
        try:
            return _until_the_loop_ends(self._idle.pop(), self._idle)
        except IndexError:
            pool = self._new_pool()
        return _until_the_loop_ends(pool, self._idle if detach_from_loop(pool, self._sockets) else None)

    def _new_pool(self) -> Any:
        library = self._pool_class.__base__.__module__.partition(".")[0]  # httpx or httpx2, by the SDK's version.
        trusted = _certificates(library, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        return self._pool_class(verify=trusted)

    def _forget_the_parents(self) -> None:
        """Closing a forked child's copy of a socket sends nothing, so the parent's connections go on working."""
        self._process = os.getpid()
        self._idle = []
        _close_all(self._sockets)


async def _until_the_loop_ends(pool: Any, idle: list[Any] | None) -> AsyncGenerator[Any, None]:
    """A loop closes its suspended generators before it ends. It offers no other hook for that moment."""
    try:
        yield pool
    finally:
        if idle is None:
            await pool.aclose()
        else:
            idle.append(pool)


def _close_all(sockets: set[socket.socket]) -> None:
    while sockets:
        sockets.pop().close()


@functools.lru_cache(maxsize=4)
def _certificates(library: str, *settings: str | None) -> Any:
    """Loading them is nearly all the cost of a new pool. `settings` are the variables that the library reads."""
    return sys.modules[library].create_ssl_context()
