"""One request of a signed-in person, and the templates that answer it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from . import _text, _wording
from ._guards import SECURITY_HEADERS

if TYPE_CHECKING:
    from .._places import Store
    from ._resumes import Resumes

PAGE_SIZE = 25

_PROBLEM_TITLES = {
    401: "You are not signed in",
    403: "You do not have access",
    404: "There is nothing here",
    413: "That is too much to send",
    500: "Something went wrong",
    503: "The store cannot be read",
}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_text.finalize,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(_text.FILTERS)
_templates.filters.update(_wording.FILTERS)


class Page(NamedTuple):
    """One page of a list. `number` counts from 1."""

    rows: Sequence[Any]
    number: int
    last: int
    total: int


class Links:
    """Builds addresses under the path at which the app is mounted."""

    def __init__(self, request: Request) -> None:
        self._root = quote(request.scope.get("root_path", ""))
        self._query = dict(request.query_params)

    def to(self, path: str, /, **query: Any) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{self._root}{path}?{given}" if given else f"{self._root}{path}"

    def keeping_filters(self, path: str, **changes: Any) -> str:
        kept = {name: value for name, value in self._query.items() if name != "page"}
        return self.to(path, **{**kept, **changes})

    def question(self, id: str, session_id: str, action: str = "", **query: Any) -> str:
        """The session is in the address so that only that one has to be read."""
        return self.to(f"/questions/{id}{action}", session=session_id, **query)


@dataclass
class Visit:
    request: Request
    user: str
    form: dict[str, str]
    store: Store
    resumes: Resumes

    @property
    def links(self) -> Links:
        return Links(self.request)

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def page_of(self, rows: Sequence[Any]) -> Page:
        """Cut out the page that was asked for. A list may shrink, so a number past its end gives the last page."""
        last = max(math.ceil(len(rows) / PAGE_SIZE), 1)
        try:
            number = min(max(int(self.query("page")), 1), last)
        except ValueError:
            number = 1
        return Page(rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, last, len(rows))

    def render(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        return _render(self.request, template, status, **{"query": self.query, "form": self.form, **values})


def render_problem(request: Request, status: int, message: str) -> HTMLResponse:
    title = _PROBLEM_TITLES.get(status, "That did not work")
    response = _render(request, "problem.html", status, title=title, message=message)
    response.headers.update(SECURITY_HEADERS)  # Starlette sends the page for a crash from outside all middleware.
    return response


def _render(request: Request, template: str, status: int, **values: Any) -> HTMLResponse:
    user = getattr(request.state, "inbox_user", None)
    return HTMLResponse(_templates.get_template(template).render(user=user, links=Links(request), **values), status)
