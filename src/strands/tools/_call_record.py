"""Closing a call's record, and saying what came of it: to the model, and in the record of answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import dumps, json_form
from ..interrupt._answers import is_tool_result
from ..interrupt._errors import StillRunning
from ..interrupt._question import CHILD
from ..interrupt._unknown import SKIP
from ..types.exceptions import OutcomeUnknownError
from ._call_site import error_result

if TYPE_CHECKING:
    from ..interrupt._attempt import Attempt
    from ..interrupt._records import CallRecord
    from ..interrupt._run import Run
    from ..types.tools import ToolResult

OUTCOME_LOST = "An earlier try of this call had started, and its outcome is unknown."
OUTCOME_IS_UNKNOWN = "outcome_is_unknown"
"""The attribute that marks the error of a tool's timeout. It is stored with the error."""


def outcome_of(outcome: dict[str, Any]) -> str:
    """Give the word for a call's outcome that goes into the record of answers."""
    error = outcome.get("exception")
    if outcome.get("cancel_message") is not None:
        return "cancelled"
    if isinstance(error, (StillRunning, OutcomeUnknownError)) or getattr(error, OUTCOME_IS_UNKNOWN, False):
        return "unknown"
    return "succeeded" if outcome["result"].get("status") == "success" else "failed"


async def describe_refusal(run: Run, record: CallRecord | None, call_id: str, text: str) -> ToolResult:
    """Give the result of a call that goes no further, and let its paused children go.

    It tells what had been done by then. Otherwise the model would take all of it for undone, and order it again.
    """
    result = error_result(call_id, text)
    if record is None:
        return result
    if record.outcome is not None:
        result["content"].append({"text": "The tool had already run, and its result is withheld."})
    elif record.in_flight and not record.awaits_child:
        result["content"].append({"text": OUTCOME_LOST})
    elif record.needs_new_permission:
        result["content"].append({"text": "The tool had started on an earlier approval, and did part of its work."})
    if record.journal or record.once:
        from ..interrupt._abandon import release_children

        tell_what_was_done(result, record)
        await release_children(record, run.state, text)
    return result


async def result_from_person(attempt: Attempt, call_id: str, answer: Any) -> ToolResult:
    """Turn the answer to `outcome_unknown` into the call's result, and let its paused children go."""
    record = attempt.record
    result: ToolResult
    if answer == SKIP:
        result = error_result(call_id, f"{OUTCOME_LOST} It was not tried again.")
        tell_what_was_done(result, record)
        attempt.report("unknown")
    elif is_tool_result(answer):
        result = {"toolUseId": call_id, "status": answer["status"], "content": answer["content"]}
    else:
        text = answer if isinstance(answer, str) else dumps(json_form(answer))
        result = {"toolUseId": call_id, "status": "success", "content": [{"text": text}]}
    if record.journal:
        from ..interrupt._abandon import release_children

        await release_children(record, attempt.run.state, None)
    return result


def tell_what_was_done(result: ToolResult, record: CallRecord) -> None:
    from ..interrupt._abandon import work_done_inside

    if done := work_done_inside(record):
        result["content"].append({"text": "\n".join(["This had already been done:", *done])})


def drop_children(run: Run, record: CallRecord) -> None:
    """The body will not run again, so no open question and no answer on its way down is of use any more."""
    if record.questions:
        questions = run.state.questions_of(record)
        for question in questions:
            outcome = (run.state.ledger.latest(question.id) or {}).get("outcome", "")
            if question._origin.kind == CHILD and outcome in (None, "started"):
                run.report(question.id, "unused" if outcome is None else "unknown")
        run.state.forget(record, (question for question in questions if question.response is None))
    record.journal = []


def close_record(run: Run, key: str, outcome: str) -> None:
    record = run.state.close_record(key)
    if record is not None and record.questions:
        drop_children(run, record)
        for question in run.state.questions_of(record):
            if (run.state.ledger.latest(question.id) or {}).get("outcome", "") in (None, "started"):
                # This approval has let the body start, so it is wrong to say that its call was refused.
                ran_in_part = outcome == "cancelled" and question.id == record.spent_approval
                run.report(question.id, "unknown" if ran_in_part else outcome)
