"""Ready-made sources of steering context."""

from typing import TYPE_CHECKING

from ...._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .ledger_provider import LedgerAfterToolCall, LedgerBeforeToolCall, LedgerProvider

__all__ = ["LedgerAfterToolCall", "LedgerBeforeToolCall", "LedgerProvider"]

__getattr__ = lazy_exports(
    __name__, {".ledger_provider": ["LedgerAfterToolCall", "LedgerBeforeToolCall", "LedgerProvider"]}
)
