"""Keeps SDK clients, and so their connections, from one request to the next.

A request borrows a client for itself alone and gives it back when its reply has ended in good order. The next request
on that event loop gets it only if it would build the same client, so nothing passes between different credentials.
"""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, NamedTuple

from ..._base.codec import copy_tree

# The most idle clients that one event loop keeps. Each holds one connection.
MAX_IDLE = 100

Build = Callable[[AsyncExitStack], Awaitable[Any]]


class _Kept(NamedTuple):
    settings: object
    client: Any
    closer: AsyncExitStack


class _IdleClients:
    """The clients of one event loop that no request is using, the least recently used first."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.process_id = os.getpid()
        self.clients: list[_Kept] = []
        self.closer = _close_when_the_loop_ends(self.clients)

    @property
    def is_open(self) -> bool:
        return self.closer.ag_frame is not None  # type: ignore[attr-defined]

    def take(self, settings: object) -> _Kept | None:
        for index in reversed(range(len(self.clients))):
            if self.clients[index].settings == settings:
                return self.clients.pop(index)
        return None

    async def give_back(self, kept: _Kept) -> None:
        if not self.is_open:
            await kept.closer.aclose()
            return
        self.clients.append(kept)
        if len(self.clients) > MAX_IDLE:
            await self.clients.pop(0).closer.aclose()


# A thread runs one loop at a time. Holding only its latest loop lets go of the loops that nobody closes.
_thread = threading.local()
# A forked child holds on to its parent's clients, since closing them would disturb sockets that the parent uses.
_inherited: list[_IdleClients] = []


@asynccontextmanager
async def kept_client(package: str, sdk_class: Any, arguments: object, build: Build) -> AsyncIterator[Any]:
    """Lend a client for one request.

    Args:
        package: The name of the vendor's package.
        sdk_class: The class of the client. If it is not from `package`, it is a user's test double and is not kept.
        arguments: What the client is built from, apart from the environment.
        build: Builds a client, and puts on the stack what closes it. That must not be a generator, since a loop that
            ends closes all of those at once.
    """
    if not is_from(sdk_class, package):
        async with AsyncExitStack() as closer:
            yield await build(closer)
        return

    idle = await _idle_clients()
    # SDKs read keys, addresses and proxies from the environment, each under names of its own.
    settings = (sdk_class, copy_tree(arguments), _environment())
    kept = idle.take(settings)
    if kept is None:
        closer = AsyncExitStack()
        kept = _Kept(settings, await build(closer), closer)
    try:
        yield kept.client
    except BaseException:
        await kept.closer.aclose()
        raise
    await idle.give_back(kept)


def is_from(sdk_class: Any, package: str) -> bool:
    """Tell the vendor's own class from a mock or a subclass that was put in its place."""
    return isinstance(sdk_class, type) and sdk_class.__module__.partition(".")[0] == package


def _environment() -> dict[Any, Any]:
    # The undecoded values are far quicker to copy than `os.environ` itself.
    return dict(getattr(os.environ, "_data", os.environ))


async def _idle_clients() -> _IdleClients:
    idle: _IdleClients | None = getattr(_thread, "idle", None)
    if idle is not None and idle.process_id != os.getpid():
        _inherited.append(idle)
    elif idle is not None and idle.loop is asyncio.get_running_loop() and idle.is_open:
        return idle
    idle = _thread.idle = _IdleClients()
    await anext(idle.closer)
    return idle


async def _close_when_the_loop_ends(clients: list[_Kept]) -> AsyncGenerator[None, None]:
    """A loop closes its suspended generators while it can still do I/O. It has no other hook for that moment."""
    try:
        yield
    finally:
        while clients:
            with suppress(Exception):
                await clients.pop().closer.aclose()
