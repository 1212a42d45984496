"""Closing a call's scope, and saying what came of it: to the model, and in the record of answers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..interrupt._question import CHILD
from ._call_site import error_result

if TYPE_CHECKING:
    from ..interrupt._run import Run
    from ..interrupt._scope import Scope
    from ..types.tools import ToolResult

OUTCOME_LOST = "An earlier try of this call had started, and its outcome is unknown."


async def describe_refusal(run: Run, scope: Scope | None, call_id: str, text: str) -> ToolResult:
    """Give the result of a call that goes no further, and let its paused children go.

    It tells what had been done by then. Otherwise the model would take all of it for undone, and order it again.
    """
    result = error_result(call_id, text)
    if scope is None:
        return result
    if scope.outcome is not None:
        result["content"].append({"text": "The tool had already run, and its result is withheld."})
    elif scope.in_flight and not scope.awaits_child:
        result["content"].append({"text": OUTCOME_LOST})
    if scope.journal or scope.once:
        from ..interrupt._abandon import release_children

        tell_what_was_done(result, scope)
        await release_children(scope, run.state, text)
    return result


def tell_what_was_done(result: ToolResult, scope: Scope) -> None:
    from ..interrupt._abandon import work_done_inside

    if done := work_done_inside(scope):
        result["content"].append({"text": "\n".join(["This had already been done:", *done])})


def drop_children(run: Run, scope: Scope) -> None:
    """The body will not run again, so no open question and no answer on its way down is of use any more."""
    if scope.questions:
        questions = run.state.questions_of(scope)
        for question in questions:
            outcome = (run.state.ledger.latest(question.id) or {}).get("outcome", "")
            if question._origin.kind == CHILD and outcome in (None, "started"):
                run.report(question.id, "unused" if outcome is None else "unknown")
        run.state.forget(scope, (question for question in questions if question.response is None))
    scope.journal = []


def close_scope(run: Run, key: str, outcome: str) -> None:
    scope = run.state.scopes.pop(key, None)
    if scope is not None and scope.questions:
        drop_children(run, scope)
        for question in run.state.questions_of(scope):
            if (run.state.ledger.latest(question.id) or {}).get("outcome", "") in (None, "started"):
                run.report(question.id, outcome)
