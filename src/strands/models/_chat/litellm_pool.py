"""LiteLLM keeps a client for each event loop and never hangs up, so each sync call would leave a socket open."""

import contextlib
from collections.abc import AsyncGenerator

import litellm

from .steps import field

_watchers: dict[str, AsyncGenerator[None, None]] = {}


async def hang_up_when_the_loop_ends() -> None:
    """Leave a generator suspended: a loop closes those as its last act, while it can still do I/O."""
    scoped = field(litellm, "in_memory_llm_clients_cache", "update_cache_key_with_event_loop")
    suffix = scoped("") if scoped else None
    if suffix and isinstance(suffix, str) and suffix not in _watchers:
        _watchers[suffix] = _watch(suffix)
        await anext(_watchers[suffix])


async def _watch(suffix: str) -> AsyncGenerator[None, None]:
    try:
        yield
    finally:
        del _watchers[suffix]
        if litellm.aclient_session is None:  # Otherwise the connections are the user's.
            await _hang_up(suffix)


async def _hang_up(suffix: str) -> None:
    for key, client in list(litellm.in_memory_llm_clients_cache.cache_dict.items()):
        # Only the transport, which reconnects on demand: one of LiteLLM's loggers may hold on to the client.
        transport = field(client, "_client", "_transport") or field(client, "client", "_transport")
        if transport and str(key).endswith(suffix):
            with contextlib.suppress(Exception):
                await transport.aclose()
