"""Ending a tool's wait when its agent is cancelled."""

from collections.abc import Coroutine
from typing import Any, TypeVar

from .._base.cancel import CancelToken, Stopped, until_cancelled
from ..types.tools import ToolContext

T = TypeVar("T")


async def unless_cancelled(work: Coroutine[Any, Any, T], tool_context: ToolContext | None, error: Exception) -> T:
    """Await `work`, or stop it and raise `error` once the call's cancel signal is set."""
    if tool_context is None:
        return await work
    token = CancelToken()
    unfollow = token.follow(tool_context.cancel_signal)
    try:
        return await until_cancelled(work, token)
    except Stopped:
        raise error from None
    finally:
        unfollow()
