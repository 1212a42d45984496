"""Callback handlers, which receive an agent's stream events as keyword arguments."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .callback_handler import CompositeCallbackHandler, PrintingCallbackHandler, null_callback_handler

__all__ = ["CompositeCallbackHandler", "PrintingCallbackHandler", "null_callback_handler"]

__getattr__ = lazy_exports(
    __name__, {".callback_handler": ["CompositeCallbackHandler", "PrintingCallbackHandler", "null_callback_handler"]}
)
