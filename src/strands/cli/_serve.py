"""`strands-approvals serve`: the approvals page for one person, on this machine."""

from __future__ import annotations

import argparse
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..approvals._inbox import inbox_app, require_libraries
from ..approvals._listing import list_waiting
from ._factory import load_factory
from ._terminal import relayed_output, say

if TYPE_CHECKING:
    from starlette.applications import Starlette

_COOKIE = "strands_approvals"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=0, help="the port on 127.0.0.1 (default: any that is free)")


def run(arguments: argparse.Namespace) -> int:
    """Serve the page until the process is told to stop."""
    from ._main import _operator

    require_libraries("starlette", "jinja2", "uvicorn")
    import uvicorn

    if arguments.session is not None:
        raise ValueError("serve shows the whole store, so it takes no --session. Search for the session on the page.")
    operator = _operator(arguments)
    list_waiting(operator.store)  # A store that cannot be read is reported now, and not in the browser.
    token = secrets.token_urlsafe(24)
    # What agents print has passed through a model, so it reaches the terminal as plain text.
    with relayed_output(), socket.create_server(("127.0.0.1", arguments.port)) as listener:
        app = _app_for_one_person(operator.store, load_factory(operator.factory), operator.by, token)
        say(
            f"Whoever has this link can answer as {operator.by}. Press Ctrl+C to stop.",
            f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}",
        )
        # An access log would show the token.
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none"))
        with suppress(KeyboardInterrupt):
            server.run([listener])
    return 0


def _app_for_one_person(store: str, factory: Callable[[str], Any], name: str, token: str) -> Starlette:
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import PlainTextResponse, RedirectResponse, Response
    from starlette.routing import Mount, Route

    # A browser sends a cookie to every port of a host. A path that nobody can guess keeps it from other local servers.
    path = f"/{secrets.token_hex(8)}"

    def is_token(given: str) -> bool:
        return secrets.compare_digest(given.encode(), token.encode())

    def user(request: Request) -> str | None:
        return name if is_token(request.cookies.get(_COOKIE, "")) else None

    async def sign_in(request: Request) -> Response:
        if not is_token(request.query_params.get("token", "")):
            return PlainTextResponse("Open the link that `strands-approvals serve` printed, with its token.", 401)
        response = RedirectResponse(f"{path}/", 303, {"Cache-Control": "no-store"})
        response.set_cookie(_COOKIE, token, path=path, httponly=True, samesite="lax")
        return response

    return Starlette(routes=[Route("/", sign_in), Mount(path, inbox_app(store, factory, user=user))])


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port. Give a number from 0 to 65535.")
    return int(text)
