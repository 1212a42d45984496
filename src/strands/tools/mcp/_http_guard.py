"""Keeps a failed probe from ending an HTTP transport, and notices requests that were refused or lost their reply.

The mcp package's HTTP transports end, with every call in flight, when any one POST fails. A ping can fail while the
server is healthy: it may meet a connection that the server is just closing, or a server that is busy with the call.
So the guard stands in front of the transport's HTTP client, and turns such a failure into an error reply to the ping.
"""

import contextlib
import json
import re
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

import anyio
from mcp import stdio_client
from mcp.types import CONNECTION_CLOSED, METHOD_NOT_FOUND

from ._compat import MCP_V2, httpx
from ._errors import PROBE_REFUSED, STREAM_ENDED, describe
from ._session import PROBE_SECONDS

# No call depends on these messages.
_EXPENDABLE_METHODS = ("ping", "server/discover", "notifications/cancelled")
_EVENT_ID = re.compile(rb"^id:", re.MULTILINE)


@contextlib.contextmanager
def guarding(transport: Any, on_undelivered: Callable[[Any], None]) -> Iterator[bool]:
    """Guard the HTTP client of an open transport, and tell whether a probe is now harmless to the transport.

    Args:
        transport: The context manager that the client's `transport_callable` returned, already entered.
        on_undelivered: Called with the id of each request that the server certainly did not act on.
    """
    # Most programs open the transport themselves, and the mcp package has no accessor for the client inside it.
    frame = getattr(getattr(transport, "gen", None), "ag_frame", None)
    variables = frame.f_locals.values() if frame else ()
    clients = {value for value in variables if isinstance(value, httpx.AsyncClient)}
    with contextlib.ExitStack() as restore:
        for client in clients:
            restore.callback(setattr, client, "send", client.send)
            client.send = _GuardedSend(client.send, on_undelivered)
        is_pipe = frame is not None and frame.f_globals["__name__"] == stdio_client.__module__
        yield is_pipe or bool(clients)


class _GuardedSend:
    """Takes the place of `AsyncClient.send`."""

    def __init__(self, send: Callable[..., Any], on_undelivered: Callable[[Any], None]) -> None:
        self._send = send
        self._on_undelivered = on_undelivered

    async def __call__(self, request: Any, **options: Any) -> Any:
        message = _message_in(request)
        if message.get("method") in _EXPENDABLE_METHODS:
            return await self._send_expendable(request, message.get("id"), options)
        if "method" in message and "id" in message:
            return await self._send_request(request, message["id"], options)
        return await self._send(request, **options)

    async def _send_expendable(self, request: Any, request_id: Any, options: dict[str, Any]) -> Any:
        try:
            with anyio.fail_after(PROBE_SECONDS):
                response = await self._send(request, **options)
                if response.is_success and _is_event_stream(response):
                    return _always_answered(response, request_id)  # The transport survives an error in reading it.
                async with contextlib.aclosing(response):
                    await response.aread()
        except Exception as error:
            return _error_response(request, request_id, CONNECTION_CLOSED, describe(error))
        if response.is_redirect:
            return response
        # Any answer shows that the server lives, so the body is not passed on: it may not be a protocol message.
        lacks_method = response.status_code == 404 and "mcp-session-id" not in request.headers
        code = METHOD_NOT_FOUND if response.is_success or lacks_method else PROBE_REFUSED
        return _error_response(request, request_id, code, f"HTTP status {response.status_code}")

    async def _send_request(self, request: Any, request_id: Any, options: dict[str, Any]) -> Any:
        try:
            response = await self._send(request, **options)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
            self._on_undelivered(request_id)
            raise
        if response.is_client_error and response.status_code != httpx.codes.REQUEST_TIMEOUT:
            self._on_undelivered(request_id)
        return _always_answered(response, request_id)


def _always_answered(response: Any, request_id: Any) -> Any:
    if not MCP_V2 and _is_event_stream(response):
        response.stream = _AnsweringStream(response.stream, request_id)
    return response


class _AnsweringStream(httpx.AsyncByteStream):  # type: ignore[misc]
    """Ends a request's event stream with an error reply. mcp 1.x would wait for ever on a stream that broke off.

    The transport stops reading at the first reply, so it sees this one only if the server sent none.
    """

    def __init__(self, stream: Any, request_id: Any) -> None:
        self._stream = stream
        self._request_id = request_id

    async def __aiter__(self) -> AsyncIterator[bytes]:
        resumable = False
        with contextlib.suppress(httpx.TransportError):
            async for chunk in self._stream:
                resumable = resumable or _EVENT_ID.search(chunk) is not None
                yield chunk
        if not resumable:  # Otherwise the transport asks the server for the rest of the stream.
            reply = json.dumps(_error_reply(self._request_id, CONNECTION_CLOSED, STREAM_ENDED))
            yield f"\n\nevent: message\ndata: {reply}\n\n".encode()

    async def aclose(self) -> None:
        await self._stream.aclose()


def _message_in(request: Any) -> dict[str, Any]:
    """Return the JSON-RPC message that a request carries, or an empty dict. The user's client may send other things."""
    with contextlib.suppress(ValueError, httpx.RequestNotRead):
        message = json.loads(request.content)
        if isinstance(message, dict) and "jsonrpc" in message:
            return message
    return {}


def _is_event_stream(response: Any) -> bool:
    return bool(response.headers.get("content-type", "").lower().startswith("text/event-stream"))


def _error_reply(request_id: Any, code: int, text: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


def _error_response(request: Any, request_id: Any, code: int, text: str) -> Any:
    if request_id is None:  # A notification gets no reply.
        return httpx.Response(202, request=request)
    return httpx.Response(200, json=_error_reply(request_id, code, text), request=request)
