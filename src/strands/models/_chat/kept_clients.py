"""Keeps SDK clients, and so their connections, from one request to the next.

A request borrows a client for itself alone and gives it back when its reply has ended in good order. A later request
gets that client only if it would have built the same one, so nothing passes between different credentials.

A connection belongs to the event loop that opened it, so each loop has its own idle clients and closes them when it
ends. A thread's sync calls all run on one loop.
"""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from ..._base.codec import copy_tree

# An idle client holds one connection. Those beyond these limits are closed when the next one is given back.
MAX_IDLE = 100
MAX_IDLE_SECONDS = 60


class KeptClient:
    """One client, with what it was built from.

    Attributes:
        closer: Closes the client. It must hold no generator, since a loop that ends closes all of those at once.
    """

    def __init__(self, settings: object) -> None:
        self.settings = settings
        self.client: Any = None
        self.closer = AsyncExitStack()
        self.idle_since = 0.0

    async def close(self) -> None:
        """Close a client that no request is waiting for, so that a failure is nobody's to handle."""
        with suppress(Exception):
            await self.closer.aclose()


@asynccontextmanager
async def kept_client(
    package: str, sdk_class: Any, arguments: object, build: Callable[[KeptClient], Awaitable[Any]]
) -> AsyncIterator[Any]:
    """Lend a client for one request.

    Args:
        package: The name of the vendor's package.
        sdk_class: The class of the client. If it is not from `package`, it is a user's test double and is not kept.
        arguments: What the client is built from, apart from the environment.
        build: Builds a client, and adds to the `closer` of its argument what closes it.
    """
    if not is_from(sdk_class, package):
        double = KeptClient(None)
        async with double.closer:
            yield await build(double)
        return

    # SDKs read keys, addresses and proxies from the environment, each under names of its own.
    settings = (sdk_class, copy_tree(arguments), _environment())
    idle = await _idle_clients()
    kept = idle.take(settings)
    if kept is None:
        kept = KeptClient(settings)
        kept.client = await build(kept)
    try:
        yield kept.client
    except BaseException:
        await kept.close()
        raise
    await idle.give_back(kept)


def is_from(sdk_class: Any, package: str) -> bool:
    """Tell the vendor's own class from a mock or a subclass that was put in its place."""
    return isinstance(sdk_class, type) and sdk_class.__module__.partition(".")[0] == package


def _environment() -> dict[Any, Any]:
    # The undecoded values are far quicker to copy than `os.environ` itself.
    return dict(getattr(os.environ, "_data", os.environ))


class _IdleClients:
    """The clients of one event loop that no request is using, the least recently used first."""

    def __init__(self) -> None:
        self._clients: list[KeptClient] = []
        self._has_ended = False
        self.closer = self._close_when_the_loop_ends()

    def take(self, settings: object) -> KeptClient | None:
        for index in reversed(range(len(self._clients))):
            if self._clients[index].settings == settings:
                return self._clients.pop(index)
        return None

    async def give_back(self, kept: KeptClient) -> None:
        kept.idle_since = time.monotonic()
        too_old = kept.idle_since - MAX_IDLE_SECONDS
        self._clients.append(kept)
        while self._clients and (
            self._has_ended or len(self._clients) > MAX_IDLE or self._clients[0].idle_since < too_old
        ):
            await self._clients.pop(0).close()

    async def _close_when_the_loop_ends(self) -> AsyncGenerator[None, None]:
        """A loop closes its suspended generators while it can still do I/O. It has no other hook for that moment."""
        try:
            yield
        finally:
            self._has_ended = True
            while self._clients:
                await self._clients.pop().close()


async def _idle_clients() -> _IdleClients:
    # The clients refer to their loop, so a table of ours would keep a loop that nobody closes alive for ever.
    by_process: dict[int, _IdleClients] = vars(asyncio.get_running_loop()).setdefault("strands_idle_clients", {})
    # A forked child may go on with its parent's loop, and must not use the parent's connections.
    process_id = os.getpid()
    if process_id not in by_process:
        by_process[process_id] = _IdleClients()
        await anext(by_process[process_id].closer)
    return by_process[process_id]
