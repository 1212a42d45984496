"""Turning a posted form into an answer, and the steps of an edit."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from ...interrupt._decisions import KEY
from ...interrupt._divergence import NEW, SAME
from ...interrupt._question import REPLAY_DIVERGED, UNKNOWN_OUTCOME
from ...interrupt._unknown import RETRY, SKIP
from ...types.exceptions import ReplayError, ResumeConflictError
from ...types.interrupt import InterruptResponseContent
from . import _question_page
from ._forms import read_json
from ._question import Question
from ._question_page import Stored
from ._resumes import Resume
from ._visit import Visit

# A resume that ends within this time is shown as finished at once. A slower one gets a page that follows it.
_PATIENCE_SECONDS = 1.5
_FIXED_ANSWERS = {UNKNOWN_OUTCOME: (RETRY,), REPLAY_DIVERGED: (SAME, NEW)}
_ERROR_STATUSES = {PermissionError: 403, ResumeConflictError: 409, ReplayError: 409, ValueError: 422}
_NOT_OUR_FORM = "This form does not belong to this question. Load the question again."


class _Invalid(Exception):
    """What was typed cannot be sent. `errors` go by the name of the control."""

    def __init__(self, errors: dict[str, str]) -> None:
        self.errors = errors


def answer(visit: Visit) -> Response:
    return _handle_post(visit, _send_answer)


def edit(visit: Visit) -> Response:
    if visit.request.method == "POST":
        return _handle_post(visit, _take_edit_step)
    stored = _question_page.load(visit)
    if stored.open_question is None:
        return RedirectResponse(visit.links.question(stored.about["id"], stored.about["session_id"]), 303)
    _require_editable(stored.open_question)
    return visit.render("edit.html", question=stored.open_question, errors={})


def _handle_post(visit: Visit, handle_open: Callable[[Visit, Question], Response]) -> Response:
    stored = _question_page.load(visit)
    if (resume := visit.resumes.running_for(stored.about["id"], visit.user, visit.form)) is not None:
        return _follow(visit, resume, stored.about["session_id"])
    if stored.open_question is not None:
        return handle_open(visit, stored.open_question)
    return _handle_closed(visit, stored)


def _handle_closed(visit: Visit, stored: Stored) -> Response:
    if stored.question is not None and visit.form.get("action") == "continue":
        return _send(visit, stored.question, None)
    return _question_page.render(visit, status=409, is_late=True)


def _send_answer(visit: Visit, question: Question) -> Response:
    try:
        block = _answer_block(question, visit.form, visit.user)
    except _Invalid as invalid:
        return _question_page.render(visit, status=422, errors=invalid.errors)
    return _send(visit, question, block)


def _answer_block(question: Question, form: dict[str, str], user: str) -> InterruptResponseContent:
    interrupt = question.item.interrupt
    action = form.get("action")
    if action == "reject":
        return interrupt.reject(form.get("note", "").strip() or None, user)
    if action == "approve" and question.kind == "approval":
        remember: Any = form.get("remember") or None
        return interrupt.approve(by=user, remember=remember)
    if action in _FIXED_ANSWERS.get(question.kind, ()):
        return interrupt.respond(action, by=user)
    if action != "answer" or question.kind in ("approval", REPLAY_DIVERGED):
        raise HTTPException(400, _NOT_OUR_FORM)
    value = _typed_value(question, form) if question.kind == "typed" else _free_value(question, form)
    if value is None:
        raise _Invalid({"": "An answer cannot be empty or null."})
    if isinstance(value, dict) and KEY in value:  # It would go into the record as a decision that nobody made.
        raise _Invalid({"": f"An answer cannot have the key {KEY!r}."})
    return interrupt.respond(value, by=user)


def _typed_value(question: Question, form: dict[str, str]) -> Any:
    reading = question.form.read(form)
    if reading.errors:
        raise _Invalid(reading.errors)
    return reading.value


def _free_value(question: Question, form: dict[str, str]) -> Any:
    typed = form.get("value", "")
    if not typed.strip():
        raise _Invalid({"value": "Fill this in."})
    try:
        value = read_json(typed) if "as_json" in form else typed
    except ValueError as error:
        raise _Invalid({"value": str(error)}) from None
    if question.kind == UNKNOWN_OUTCOME and str(value).strip().lower() in (RETRY, SKIP):
        raise _Invalid({"value": "The agent would take this word as an order. Describe the result, or use a button."})
    return value


def _take_edit_step(visit: Visit, question: Question) -> Response:
    """An edit goes from the form to a review of its changes, and only from there to the agent."""
    _require_editable(question)
    action = visit.form.get("action")
    typed = visit.form if action == "review" else _reviewed_text(visit.form)
    reading = question.form.read(typed)
    errors = reading.errors or ({} if reading.changes else {"": "You have not changed anything."})
    if errors:
        return visit.render("edit.html", 422, question=question, errors=errors, form=typed)
    if action == "approve":
        return _send(visit, question, question.item.interrupt.approve(reading.value, visit.user))
    if action == "review":
        defaults = {**question.form.defaults, **question.item.interrupt.defaults}
        return visit.render("review.html", question=question, reading=reading, typed=typed, defaults=defaults)
    return visit.render("edit.html", question=question, errors={}, form=typed)


def _reviewed_text(form: dict[str, str]) -> dict[str, str]:
    try:
        typed = read_json(form.get("reviewed", ""))
    except ValueError:
        typed = None
    if not isinstance(typed, dict) or not all(isinstance(text, str) for text in typed.values()):
        raise HTTPException(400, _NOT_OUR_FORM)
    return typed


def _require_editable(question: Question) -> None:
    if not question.may_edit:
        raise HTTPException(403, "You cannot edit this request.")


def _send(visit: Visit, question: Question, block: InterruptResponseContent | None) -> Response:
    resume = visit.resumes.start(question.item, block, visit.user, visit.form)
    return _follow(visit, resume, question.item.session_id)


def _follow(visit: Visit, resume: Resume, session_id: str) -> Response:
    if resume.ended.wait(_PATIENCE_SECONDS) and resume.error is not None:
        # There is no redirect, so that the form still holds what was typed.
        return _question_page.render(visit, resume, status=_ERROR_STATUSES.get(type(resume.error), 500))
    address = visit.links.question(resume.question_id, session_id, resume=resume.id)
    # A server that is told to stop waits for background tasks, so a deploy does not cut a resume short.
    return RedirectResponse(address, 303, background=BackgroundTask(resume.wait))
