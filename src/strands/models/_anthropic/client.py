"""SDK clients that work on any event loop.

Each sync call has a loop of its own, and a sub-agent may use its parent's model on another at the same time.
"""

import weakref
from typing import Any

import anthropic
from anthropic import AsyncAnthropic as _RealClient

from ..._base import product
from ..._base.bridge import loop_ends_with_call
from .._chat.content import Json
from .._http.pools import KeptConnections
from .conversation import PlainMessages

_BILLED_BY = {
    "AsyncAnthropic": "anthropic",
    "AsyncAnthropicBedrock": "bedrock",
    "AsyncAnthropicBedrockMantle": "bedrock",
}


class _OnAnyLoop(anthropic.DefaultAsyncHttpxClient):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(verify=False, trust_env=False)  # Its own pool is never used, so skip loading certificates.
        self._kept = KeptConnections(anthropic.DefaultAsyncHttpxClient)

    async def send(self, request: Any, **options: Any) -> Any:
        if self.is_closed:
            raise RuntimeError("This Anthropic client has been closed.")
        return await self._kept.send(request, **options)

    async def aclose(self) -> None:
        await self._kept.aclose()
        await super().aclose()


def open_client(client_args: Json) -> Any:
    """Build a client from `client_args`. A user's test double gets those arguments and no others."""
    if anthropic.AsyncAnthropic is not _RealClient:
        return anthropic.AsyncAnthropic(**client_args)
    client = _RealClient(**{**client_args, "http_client": client_args.get("http_client") or _OnAnyLoop()})
    if [text for name, text in client.default_headers.items() if name.lower() == "user-agent"] == [client.user_agent]:
        client = client.copy(default_headers={"User-Agent": f"{client.user_agent} {product.NAME}/{product.version()}"})
    if not client_args.get("middleware"):  # Middleware may edit a request in place, so it needs the SDK's copy.
        _skip_copying_plain_messages(client)
    return client


def _skip_copying_plain_messages(client: Any) -> None:
    """The SDK copies each request field by field, which is a third of the work in a long run.

    It has no public way to skip that. If its private method moves, calls are only slower.
    """
    if not hasattr(client, "_copy_and_prepare"):
        return
    sdks_own = weakref.WeakMethod(client._copy_and_prepare)  # noqa: SLF001 - a cycle would delay closing the sockets

    async def copy_and_prepare(options: Any) -> Any:
        prepare: Any = sdks_own()
        body = options.json_data
        messages = body.get("messages") if isinstance(body, dict) else None
        if type(messages) is not PlainMessages or "messages" in (options.extra_json or ()):
            return await prepare(options)
        prepared = await prepare(options.model_copy(update={"json_data": {**body, "messages": []}}))
        prepared.json_data["messages"] = messages
        return prepared

    client._copy_and_prepare = copy_and_prepare  # noqa: SLF001


def leaving_no_connection(request: Json) -> Json:
    """For a user's own pool: a connection kept from this sync call would fail the next one."""
    if not loop_ends_with_call():
        return request
    return {**request, "extra_headers": {"Connection": "close", **(request.get("extra_headers") or {})}}


def provider_name(client: Any) -> str | None:
    return _BILLED_BY.get(type(client).__name__)
