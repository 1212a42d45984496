"""Hook events that only a BidiAgent fires."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .events import (
        BidiAfterConnectionRestartEvent,
        BidiAgentStopEvent,
        BidiBargeInEvent,
        BidiBeforeConnectionRestartEvent,
        BidiResponseStopEvent,
    )

__all__ = [
    "BidiAfterConnectionRestartEvent",
    "BidiAgentStopEvent",
    "BidiBargeInEvent",
    "BidiBeforeConnectionRestartEvent",
    "BidiResponseStopEvent",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".events": [
            "BidiAfterConnectionRestartEvent",
            "BidiAgentStopEvent",
            "BidiBargeInEvent",
            "BidiBeforeConnectionRestartEvent",
            "BidiResponseStopEvent",
        ]
    },
)
