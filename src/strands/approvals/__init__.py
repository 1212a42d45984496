"""Gating tools on a person's approval, and finding what is waiting for one."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ._listing import Damage, Listing, find_waiting, list_waiting, read_log
    from ._policy import RequireApproval
    from ._waiting import Waiting

__all__ = ["Damage", "Listing", "RequireApproval", "Waiting", "find_waiting", "list_waiting", "read_log"]

__getattr__ = lazy_exports(
    __name__,
    {
        "._listing": ["Damage", "Listing", "find_waiting", "list_waiting", "read_log"],
        "._policy": ["RequireApproval"],
        "._waiting": ["Waiting"],
    },
)
