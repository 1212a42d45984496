"""Stand-ins for a transport's streams, through which the client sees what the session does not tell."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from typing_extensions import Self

from ._compat import unwrapped

last_request_id = ContextVar[int | str | None]("strands_mcp_request_id", default=None)


class StreamProxy:
    """Behaves as the stream that it wraps.

    Args:
        wrapped: The stream that does the work.
    """

    def __init__(self, wrapped: Any) -> None:
        self.__wrapped__ = wrapped

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    async def __aenter__(self) -> Self:
        await self.__wrapped__.__aenter__()
        return self

    async def __aexit__(self, *failure: Any) -> Any:
        return await self.__wrapped__.__aexit__(*failure)


class WatchedReader(StreamProxy):
    """Reports each item that arrives, and the moment the session stops reading."""

    def __init__(self, wrapped: Any, on_item: Callable[[Any], None], on_end: Callable[[], None]) -> None:
        super().__init__(wrapped)
        self._items = aiter(wrapped)
        self._on_item = on_item
        self._on_end = on_end

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        item = await anext(self._items)
        self._on_item(item)
        return item

    async def __aexit__(self, *failure: Any) -> Any:
        self._on_end()
        return await super().__aexit__(*failure)


class IdNotingWriter(StreamProxy):
    """Reports each request, leaves its id in the sender's `last_request_id`, and refuses one that is not JSON."""

    def __init__(self, wrapped: Any, on_request: Callable[[Any], None]) -> None:
        super().__init__(wrapped)
        self._on_request = on_request

    async def send(self, item: Any) -> None:
        message = unwrapped(item.message)
        if hasattr(message, "method") and hasattr(message, "id"):
            _check_writable(message)
            last_request_id.set(message.id)
            self._on_request(message)
        await self.__wrapped__.send(item)


def _check_writable(request: Any) -> None:
    """The transport writes on a task of its own, where half an emoji from a model would end the connection."""
    try:
        request.model_dump_json()
    except ValueError as error:
        raise ValueError(f"the request was not sent, since it cannot be written as JSON: {error}") from error
