"""The list of what is waiting."""

from __future__ import annotations

from collections.abc import Callable

from starlette.responses import Response

from .._listing import list_waiting
from ._question import Question
from ._text import matches
from ._visit import Visit
from ._wording import subject

_SEARCHED = ("id", "session_id", "name", "path", "tool_use", "reason")
_VIEWS: dict[str, tuple[str, Callable[[Question], bool]]] = {
    "": ("All", lambda question: True),
    "mine": ("Needs you", lambda question: question.needs_user),
    "unfinished": ("In progress", lambda question: question.item.status == "unfinished"),
    "expired": ("Expired", lambda question: question.item.status == "expired"),
}


def show(visit: Visit) -> Response:
    listing = list_waiting(visit.store)
    everything = sorted((Question(item, visit.user) for item in listing.items), key=lambda each: each.urgency)
    found = [question for question in everything if _passes_filters(question, visit)]
    by_view = {name: list(filter(belongs, found)) for name, (_, belongs) in _VIEWS.items()}
    view = visit.query("view") if visit.query("view") in _VIEWS else ""
    tools = {subject(question.fields) for question in everything} | {visit.query("tool")}
    return visit.render(
        "waiting.html",
        page=visit.page_of(by_view[view]),
        view=view,
        tabs=[(name, title, len(by_view[name])) for name, (title, _) in _VIEWS.items()],
        tools=sorted(tools - {""}),
        is_store_empty=not everything,
        damaged=listing.damaged,
    )


def _passes_filters(question: Question, visit: Visit) -> bool:
    if visit.query("tool") not in ("", subject(question.fields)):
        return False
    searched = [question.fields[name] for name in _SEARCHED]
    return matches(visit.query("q"), searched, question.item.interrupt.requested_by)
