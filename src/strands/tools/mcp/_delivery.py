"""Whether a tool call has left for the server, which decides what its failure means."""

from contextvars import ContextVar
from typing import Any
from weakref import WeakValueDictionary


class Delivery:
    """Counts the requests of one tool call that the server may have acted on."""

    def __init__(self) -> None:
        self.requests = 0


current_delivery = ContextVar[Delivery | None]("strands_mcp_delivery", default=None)


class Deliveries:
    """The tool calls of one connection, by request id."""

    def __init__(self) -> None:
        self._by_id: WeakValueDictionary[Any, Delivery] = WeakValueDictionary()

    def note_sent(self, request: Any) -> None:
        """Count a request for the call on whose task it is written."""
        delivery = current_delivery.get()
        if delivery is not None and request.method == "tools/call":
            delivery.requests += 1
            self._by_id[request.id] = delivery

    def note_undelivered(self, request_id: Any) -> None:
        """Take back a request that found no server, or that the server turned away."""
        delivery = self._by_id.pop(request_id, None)
        if delivery is not None:
            delivery.requests -= 1
