"""Gating tools on a person's approval, and finding what is waiting for one."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from ._answering import send_answer, send_answer_async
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
    from ._notifications import Notification
    from ._policy import RequireApproval
    from ._waiting import Waiting
    from ._watcher import watch, watch_async
    from ._webhook import Webhook

__all__ = [
    "Damage",
    "Listing",
    "Notification",
    "RequireApproval",
    "Waiting",
    "Webhook",
    "find_waiting",
    "find_waiting_async",
    "inbox_app",
    "list_waiting",
    "list_waiting_async",
    "read_log",
    "read_log_async",
    "send_answer",
    "send_answer_async",
    "watch",
    "watch_async",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "._answering": ["send_answer", "send_answer_async"],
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
        "._notifications": ["Notification"],
        "._policy": ["RequireApproval"],
        "._waiting": ["Waiting"],
        "._watcher": ["watch", "watch_async"],
        "._webhook": ["Webhook"],
    },
)
