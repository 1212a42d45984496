"""The routes of the page, and what each kind of failure looks like."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable, Collection
from inspect import isawaitable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...types.exceptions import StorageError
from . import _answer_pages, _question_page, _record_page, _waiting_page
from ._guards import Guards, read_form
from ._resumes import Resumes
from ._visit import Visit, render_problem

if TYPE_CHECKING:
    from .._places import Store
    from . import UserFunction

logger = logging.getLogger("strands.approvals")


def build_app(
    store: Store, factory: Callable[[str], Any], user: UserFunction, allowed_hosts: Collection[str]
) -> Starlette:
    resumes = Resumes(factory)

    def endpoint(page: Callable[[Visit], Response]) -> Callable[[Request], Awaitable[Response]]:
        async def serve(request: Request) -> Response:
            name = await _signed_in_name(user, request)
            request.state.inbox_user = name
            form = await read_form(request) if request.method == "POST" else {}
            # Pages read the store, which blocks.
            return await run_in_threadpool(page, Visit(request, name, form, store, resumes))

        return serve

    routes = [
        Route("/", endpoint(_waiting_page.show)),
        Route("/questions/{id}", endpoint(_question_page.show)),
        Route("/questions/{id}/answer", endpoint(_answer_pages.answer), methods=["POST"]),
        Route("/questions/{id}/edit", endpoint(_answer_pages.edit), methods=["GET", "POST"]),
        Route("/record", endpoint(_record_page.show)),
        Route("/record.csv", endpoint(_record_page.export)),
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guards, allowed_hosts=allowed_hosts)],
        exception_handlers={HTTPException: _show_refusal, StorageError: _show_store_failure, 500: _show_crash},
    )


async def _signed_in_name(user: UserFunction, request: Request) -> str:
    name = await run_in_threadpool(user, request)
    if isawaitable(name):
        name = await name
    if name is not None and not isinstance(name, str):
        raise TypeError(f"user(request) has to give a name as text, or None. It gave a {type(name).__name__}.")
    if name is None or not name.strip():
        raise HTTPException(401, "Sign in, or open the link that you were given, and then load this page again.")
    return name


def _show_refusal(request: Request, error: Any) -> Response:
    response = render_problem(request, error.status_code, str(error.detail))
    response.headers.update(error.headers or {})  # `user` may redirect to a sign-in page in this way.
    return response


def _show_store_failure(request: Request, error: Exception) -> Response:
    logger.error("The approvals page could not read its store.", exc_info=error)
    return render_problem(request, 503, f"Questions may be waiting that cannot be shown now. {error}")


def _show_crash(request: Request, error: Exception) -> Response:
    return render_problem(request, 500, "The server's log has the cause. Look at the record before you answer again.")
