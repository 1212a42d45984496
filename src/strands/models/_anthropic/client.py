"""SDK clients that work on any event loop.

A connection belongs to the loop that opened it. Each sync call has a loop of its own, and a sub-agent may use its
parent's model on another at the same time.
"""

import asyncio
import ssl
import sys
from collections.abc import AsyncGenerator
from functools import cached_property
from typing import Any

import anthropic
from anthropic import AsyncAnthropic as _RealClient

from ..._base import product
from ..._base.bridge import loop_ends_with_call
from .._chat.content import Json

_BILLED_BY = {
    "AsyncAnthropic": "anthropic",
    "AsyncAnthropicBedrock": "bedrock",
    "AsyncAnthropicBedrockMantle": "bedrock",
}


class _PoolPerLoop(anthropic.DefaultAsyncHttpxClient):  # type: ignore[misc]
    """Sends through a pool that belongs to the running loop, and closes with that loop or with this object."""

    def __init__(self) -> None:
        super().__init__(verify=False, trust_env=False)  # Its own pool is never used, so skip loading certificates.
        self._pools: dict[asyncio.AbstractEventLoop, tuple[Any, AsyncGenerator[Any, None]]] = {}

    @cached_property
    def _certificates(self) -> Any:
        """Loading them is nearly all the cost of a new pool."""
        library = anthropic.DefaultAsyncHttpxClient.__base__.__module__  # httpx or httpx2, by the SDK's version.
        return sys.modules[library].create_ssl_context()

    async def send(self, request: Any, **options: Any) -> Any:
        if self.is_closed:
            raise RuntimeError("This Anthropic client has been closed.")
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            for ended in [known for known in list(self._pools) if known.is_closed()]:
                self._pools.pop(ended, None)
            keeper = _keep_pool(self._certificates)
            self._pools[loop] = await anext(keeper), keeper
        return await self._pools[loop][0].send(request, **options)

    async def aclose(self) -> None:
        if kept := self._pools.pop(asyncio.get_running_loop(), None):
            await kept[1].aclose()
        await super().aclose()


async def _keep_pool(certificates: ssl.SSLContext) -> AsyncGenerator[Any, None]:
    """A loop closes its suspended generators before it ends. It offers no other hook for that moment."""
    async with anthropic.DefaultAsyncHttpxClient(verify=certificates) as pool:
        yield pool


def adopt(client: Any, client_args: Json) -> Any:
    """Fit out a client that was built from `client_args`. A user's test double is left as it is."""
    if not isinstance(client, _RealClient):
        return client
    changes: Json = {} if client_args.get("http_client") else {"http_client": _PoolPerLoop()}
    if [text for name, text in client.default_headers.items() if name.lower() == "user-agent"] == [client.user_agent]:
        changes["default_headers"] = {"User-Agent": f"{client.user_agent} {product.NAME}/{product.version()}"}
    return client.copy(**changes)


def leaving_no_connection(request: Json) -> Json:
    """For a user's own pool: a connection kept from this sync call would fail the next one."""
    if not loop_ends_with_call():
        return request
    return {**request, "extra_headers": {"Connection": "close", **(request.get("extra_headers") or {})}}


def provider_name(client: Any) -> str | None:
    return _BILLED_BY.get(type(client).__name__)
