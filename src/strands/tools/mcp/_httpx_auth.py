"""mcp 2.x speaks through httpx2, while `auth_provider` is an `httpx.Auth`. This runs the one under the other."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

import httpx
import httpx2


def for_httpx2(auth: Any) -> Any:
    return _Translated(auth) if isinstance(auth, httpx.Auth) and not isinstance(auth, httpx2.Auth) else auth


class _Translated(httpx2.Auth):
    def __init__(self, auth: httpx.Auth) -> None:
        self._auth = auth

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        first = await _rebuilt(request, httpx.Request, request.extensions)
        async with aclosing(self._auth.async_auth_flow(first)) as flow:
            outgoing = await anext(flow)
            while True:
                response = yield await _rebuilt(outgoing, httpx2.Request, request.extensions)
                # The body arrives decoded.
                headers = [pair for pair in response.headers.raw if pair[0].lower() != b"content-encoding"]
                seen = httpx.Response(response.status_code, headers=headers, stream=_Body(response), request=outgoing)
                try:
                    outgoing = await flow.asend(seen)
                except StopAsyncIteration:
                    return


class _Body(httpx.AsyncByteStream):
    """Reads a response only if the flow asks, since an event stream has no end to wait for."""

    def __init__(self, response: httpx2.Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield await self._response.aread()


async def _rebuilt(request: Any, kind: Any, defaults: Any) -> Any:
    content = await request.aread()
    extensions = {**defaults, **request.extensions}
    return kind(request.method, str(request.url), headers=request.headers.raw, content=content, extensions=extensions)
