"""Carries a trace from a tool call into the server that runs it, through the request's `_meta`."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import wraps
from typing import Any

from opentelemetry import context, propagate

from ._compat import MCP_V2, unwrapped
from ._streams import StreamProxy

logger = logging.getLogger(__name__)

_patching = threading.Lock()


def inject_trace_context(meta: dict[str, Any] | None) -> dict[str, Any] | None:
    """Return a copy of `meta` with the current trace and baggage, or None if that is empty.

    Args:
        meta: The `_meta` that the request would have had. It is left as it is.
    """
    carried: dict[str, Any] = {}
    try:
        propagate.get_global_textmap().inject(carried)
    except Exception:
        logger.warning("sending an MCP request without its trace context", exc_info=True)
    return {**(meta or {}), **carried} or None


def mcp_instrumentation() -> None:
    """Make the mcp 1.x servers of this process handle each request in its caller's trace. 2.x does so by itself.

    A 1.x session reads requests on one task and hands them to another through a stream, so the context is taken
    from the request on the first, and travels beside it to the second. Calling this again changes nothing.
    """
    if MCP_V2:
        return
    from mcp.server.session import ServerSession

    session_class: Any = ServerSession
    with _patching:
        plain = session_class.__init__
        if getattr(plain, "carries_trace_context", False):
            return

        @wraps(plain)
        def traced(session: Any, read_stream: Any, *args: Any, **kwargs: Any) -> None:
            plain(session, TransportContextExtractingReader(read_stream), *args, **kwargs)
            inside = vars(session)
            stem = "_incoming_message_stream"
            inside[f"{stem}_writer"] = SessionContextSavingWriter(inside[f"{stem}_writer"])
            inside[f"{stem}_reader"] = SessionContextAttachingReader(inside[f"{stem}_reader"])

        vars(traced)["carries_trace_context"] = True
        session_class.__init__ = traced


@dataclass(frozen=True, slots=True)
class ItemWithContext:
    """An item on its way between tasks, with the context of its sender.

    Attributes:
        item: What was written to the stream.
        ctx: The OpenTelemetry context that was current then.
    """

    item: Any
    ctx: context.Context


class _ContextReader(StreamProxy, ABC):
    """Makes each item's context current for as long as the consumer works on that item."""

    @abstractmethod
    def _split(self, received: Any) -> tuple[Any, context.Context | None]: ...

    async def __aiter__(self) -> AsyncIterator[Any]:
        async for received in self.__wrapped__:
            item, carried = self._split(received)
            token = None if carried is None else context.attach(carried)
            # No `finally`: an abandoned generator is closed on some other task, where the token means nothing.
            yield item
            if token is not None:
                context.detach(token)


class TransportContextExtractingReader(_ContextReader):
    """Reads a transport, and finds the context in each request's `_meta`."""

    def _split(self, received: Any) -> tuple[Any, context.Context | None]:
        params = getattr(unwrapped(getattr(received, "message", None)), "params", None)
        meta = params.get("_meta") if isinstance(params, dict) else None
        if not isinstance(meta, dict):
            return received, None
        return received, propagate.extract({key: value for key, value in meta.items() if isinstance(value, str)})


class SessionContextSavingWriter(StreamProxy):
    """Sends each item together with the current context."""

    async def send(self, item: Any) -> Any:
        """Write to the wrapped stream.

        Args:
            item: It travels inside an `ItemWithContext`.
        """
        return await self.__wrapped__.send(ItemWithContext(item, context.get_current()))


class SessionContextAttachingReader(_ContextReader):
    """Reads what a `SessionContextSavingWriter` sent."""

    def _split(self, received: Any) -> tuple[Any, context.Context | None]:
        return (received.item, received.ctx) if isinstance(received, ItemWithContext) else (received, None)
