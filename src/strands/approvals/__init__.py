"""Gating tools on a person's approval, and finding what is waiting for one."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ._inbox import inbox_app
    from ._listing import (
        Damage,
        Listing,
        find_waiting,
        find_waiting_async,
        list_waiting,
        list_waiting_async,
        read_log,
        read_log_async,
    )
    from ._policy import RequireApproval
    from ._waiting import Waiting

__all__ = [
    "Damage",
    "Listing",
    "RequireApproval",
    "Waiting",
    "find_waiting",
    "find_waiting_async",
    "inbox_app",
    "list_waiting",
    "list_waiting_async",
    "read_log",
    "read_log_async",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "._inbox": ["inbox_app"],
        "._listing": [
            "Damage",
            "Listing",
            "find_waiting",
            "find_waiting_async",
            "list_waiting",
            "list_waiting_async",
            "read_log",
            "read_log_async",
        ],
        "._policy": ["RequireApproval"],
        "._waiting": ["Waiting"],
    },
)
