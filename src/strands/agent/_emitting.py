"""Where a run's events go: to the callback handler first, and then to the stream."""

from collections.abc import Awaitable
from typing import Any

from .._base.flow import Emit, HandlerRaised, hand_out
from ..handlers.callback_handler import null_callback_handler


def emitter(handler: Any, *, streaming: bool) -> Emit | None:
    if handler is null_callback_handler:
        return hand_out if streaming else None

    def emit(event: dict[str, Any]) -> Awaitable[None]:
        try:
            handler(**event)
        except Exception as error:
            raise HandlerRaised(error) from None
        return hand_out(event) if streaming else _done()

    return emit


async def _done() -> None:
    pass
