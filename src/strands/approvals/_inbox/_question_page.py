"""The page of one question: while it waits, while its answer is being acted on, and afterwards."""

from __future__ import annotations

from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import Response

from ...interrupt._ledger import REFUSED, VOTE
from ...interrupt._question import REPLAY_DIVERGED
from ...types.exceptions import ReplayError, StorageError
from .._listing import list_waiting, read_log
from .._waiting import TURN_ID
from ._question import Question
from ._resumes import Resume
from ._visit import Visit
from ._wording import Entry


class Stored(NamedTuple):
    """What the store has about one question.

    Attributes:
        about: Its fields, from the listing or else from the record.
        question: None if it no longer waits.
        history: Its entries in the record, oldest first.
        following: The other open questions of the same agent.
    """

    about: Entry
    question: Question | None
    history: list[Entry]
    following: list[Question]

    @property
    def open_question(self) -> Question | None:
        return self.question if self.question is not None and self.question.item.status == "open" else None

    @property
    def settled(self) -> Entry | None:
        """The entry of the answer that stands."""
        answers = [entry for entry in self.history if entry["decision"] not in (VOTE, REFUSED)]
        return answers[-1] if answers and self.open_question is None else None


def load(visit: Visit, resume: Resume | None = None) -> Stored:
    id = visit.request.path_params["id"]
    session_id = visit.query("session") or None
    try:
        # In this order, a question that is answered in between is in both lists, and never in neither.
        waiting = list_waiting(visit.store, session_id=session_id)
        log = read_log(visit.store, session_id=session_id)
    except ValueError as error:
        raise HTTPException(404, str(error)) from None
    question = next((Question(item, visit.user) for item in waiting.items if item.id == id), None)
    history = [entry for entry in log.items if entry["id"] == id]
    if question is not None:
        about = question.fields
    elif history:
        about = history[-1]
    elif session_id is not None and waiting.damaged:
        raise StorageError(f"The session of this question is damaged: {waiting.damaged[0].problem}")
    elif resume is not None and resume.about["interrupt_id"] == TURN_ID:
        about = resume.about
    else:
        raise HTTPException(404, "No question has this address. Its session may have been deleted, or its turn ended.")
    owner = (about["session_id"], about["owner_id"])
    others = (item for item in waiting.items if (item.session_id, item.owner_id) == owner and item.id != id)
    return Stored(about, question, history, [Question(item, visit.user) for item in others if item.status == "open"])


def show(visit: Visit) -> Response:
    return render(visit, visit.resumes.find(visit.query("resume"), visit.request.path_params["id"], visit.user))


def render(
    visit: Visit,
    resume: Resume | None = None,
    *,
    status: int = 200,
    errors: dict[str, str] | None = None,
    is_late: bool = False,
) -> Response:
    """Show the question as the store has it now. `is_late` says that this request brought an answer too late."""
    # This is noted before the store is read, so that a resume which has ended is never shown beside older data.
    is_running = resume is not None and resume.is_running
    stored = load(visit, resume)
    if resume is not None and not is_running and stored.open_question is None:
        has_expired = stored.settled is not None and stored.settled["decision"] == "expire"
        is_late = resume.form.get("action") != "continue" and (has_expired or resume.has_lost_race)
    return visit.render(
        "question.html",
        status,
        question=stored.question,
        about=stored.about,
        is_turn=stored.about["interrupt_id"] == TURN_ID,
        history=stored.history,
        settled=stored.settled,
        following=stored.following,
        resume=resume,
        problem=None if resume is None or is_running else _problem(resume, stored),
        is_running=is_running,
        is_late=is_late,
        errors=errors or {},
    )


def _problem(resume: Resume, stored: Stored) -> str | None:
    if isinstance(resume.error, ReplayError) and any(each.kind == REPLAY_DIVERGED for each in stored.following):
        return None  # That question explains it.
    if resume.error is None and stored.open_question and stored.history and stored.history[-1]["outcome"] == "reopened":
        return f"The agent turned it away. {resume.reply}".strip()
    return resume.problem
