"""The page on which approvers answer. Its libraries load only when `inbox_app` is called."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from starlette.applications import Starlette
    from starlette.requests import Request

    from .._places import Store

UserFunction: TypeAlias = "Callable[[Request], str | None | Awaitable[str | None]]"

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


def inbox_app(
    store: Store,
    factory: Callable[[str], Any],
    *,
    user: UserFunction,
    allowed_hosts: Collection[str] = LOOPBACK_HOSTS,
) -> Starlette:
    """Build a web page that shows what is waiting in a store, takes answers, and shows the record.

    Args:
        store: Where the sessions are, as for `list_waiting`.
        factory: Given a session id, builds the agent, Graph or Swarm on that session. It is called on a thread.
        user: Given the Starlette request, gives the name of the person who is signed in, or None to turn the request
            away. It may be async. This name is the `by` of every answer, and anyone who has one can read everything.
        allowed_hosts: The host names, without ports, under which people open the page. Any other is refused.

    Returns:
        An ASGI app, to run by itself or to mount under any path.

    Raises:
        ImportError: The extra `inbox` is not installed.
        TypeError: `factory` or `user` is no function, or `allowed_hosts` is a single string.

    Example:
        inbox = inbox_app("sessions", build_agent, user=signed_in_name, allowed_hosts=["ops.example.com"])
        app.mount("/approvals", inbox)
    """
    if not callable(user):
        raise TypeError(f"user takes a function that gives the name of whoever sent a request, not {user!r}")
    if not callable(factory):
        raise TypeError(f"factory takes a function that builds the agent from a session id, not {factory!r}")
    if isinstance(allowed_hosts, str):
        raise TypeError(f"allowed_hosts takes a list of host names, such as [{allowed_hosts!r}]")
    require_libraries("starlette", "jinja2")
    from ._app import build_app

    return build_app(store, factory, user, allowed_hosts)


def require_libraries(*names: str) -> None:
    if missing := [name for name in names if find_spec(name) is None]:
        raise ImportError(f"The approvals page needs {' and '.join(missing)}. Install strands-agents[inbox].")
