"""The SDK's HTTP/2 transport, with its upload task kept in hand."""

import asyncio
import copy
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from smithy_http.aio.crt import AWSCRTHTTPClient, AWSCRTHTTPClientConfig

# How long a failed upload waits for the server's own account of what went wrong.
_EXPLANATION_SECONDS = 2


class Transport(AWSCRTHTTPClient):  # type: ignore[misc]
    """Carries one request.

    The CRT library uploads the request's body in a task that nobody awaits. That task fails whenever the server
    ends the stream first, which asyncio would report as a forgotten exception.
    """

    def __init__(self) -> None:
        # Over HTTP/1.1 the library would wait for the end of the body before it sent any of it.
        super().__init__(client_config=AWSCRTHTTPClientConfig(force_http_2=True))
        self._upload: asyncio.Task[Any] | None = None
        self._upload_ended = asyncio.get_running_loop().create_future()

    async def send(self, request: Any, *, request_config: Any = None) -> Any:
        watched = copy.copy(request)
        watched.body = self._watch(request.body)
        response = asyncio.ensure_future(super().send(watched, request_config=request_config))
        try:
            await asyncio.wait([response, self._upload_ended], return_when=asyncio.FIRST_COMPLETED)
            # If the connection drops before the response begins, the library waits for ever.
            await asyncio.wait([response], timeout=_EXPLANATION_SECONDS)
            if not response.done():
                raise ConnectionError("The connection to Bedrock ended before it had responded")
            return response.result()
        finally:
            response.cancel()

    async def close(self) -> None:
        await super().close()
        if self._upload is not None:
            self._upload.cancel()
            await asyncio.wait([self._upload])

    async def _watch(self, body: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        self._upload = asyncio.current_task()
        if self._upload is not None:
            self._upload.add_done_callback(self._note_end)
        async for chunk in body:
            yield chunk

    def _note_end(self, upload: asyncio.Task[Any]) -> None:
        if not upload.cancelled():
            upload.exception()  # The response carries the cause, so this only marks the failure as seen.
        self._upload_ended.set_result(None)
