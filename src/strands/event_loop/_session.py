"""The loop's way to an agent's session. A program with no session never loads the session package."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._base.replay import loaded

if TYPE_CHECKING:
    from ..session._store import SessionStore


def store_of(manager: object) -> SessionStore | None:
    """Put a session manager behind the core's seam. None for no manager, and for a stand-in that is no real one."""
    module = None if manager is None else loaded("strands.session.session_manager")
    return None if module is None else module.store_of(manager)


async def in_session(manager: object, method: Callable[..., Any], *args: Any) -> None:
    """Call a session manager's method, off the event loop if the manager can do that."""
    store = store_of(manager)
    if store is None:
        method(*args)
    else:
        await store.run_blocking(method, *args)
