"""The question that follows work which started and was never seen to end."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._lifecycle import CallEvent, CallPhase
from ._question import UNKNOWN_OUTCOME, InterruptException, Origin
from ._rules import merged

if TYPE_CHECKING:
    from ._attempt import Attempt

RETRY = "retry"
SKIP = "skip"


def check_earlier_attempt(attempt: Attempt, *, may_enter_again: bool) -> Any:
    """Find out whether a call's body may start. Give None if so, and otherwise SKIP or the result that a person gave.

    Args:
        attempt: The attempt through which to ask.
        may_enter_again: A lost body that was only waiting for a child needs no question.

    Raises:
        InterruptException: The outcome of an earlier attempt is unknown, and nobody has said what happened.
    """
    record = attempt.record
    if record.is_running:
        record.advance(CallEvent.FIND_UNFINISHED)
    if record.phase is not CallPhase.LOST:
        return None
    if may_enter_again and record.awaits_child and not record.needs_new_permission:
        record.advance(CallEvent.FIND_WAITING)
        return None
    answer = ask_what_happened(attempt, record.tries)
    record.tries += 1
    if answer != RETRY:
        return answer
    record.advance(CallEvent.RETRY_BY_PERSON)
    record.spent_approval = None
    return None


def ask_what_happened(attempt: Attempt, tries: int, once_key: str | None = None) -> Any:
    """Return RETRY, SKIP or the result. A rejection counts as SKIP."""
    call: Any = attempt.tool_use
    reason = {
        "tool": call["name"],
        "input": call["input"],
        **({} if once_key is None else {"once": once_key}),
        "attempt": tries,
        "idempotency_key": attempt.idempotency_key,
        "question": 'This started, and its result was lost. Answer "retry", "skip", or with the result.',
    }
    try:
        origin = origin_of_doubt(attempt, UNKNOWN_OUTCOME, reason)
        answer = attempt.ask(UNKNOWN_OUTCOME, origin, call["toolUseId"], by_name=False)
    except InterruptException as pause:
        if pause.interrupt.response is None:
            raise
        return SKIP
    word = answer.strip().lower() if isinstance(answer, str) else None
    return word if word in (RETRY, SKIP) else answer  # "Retry" is not the tool's result.


def origin_of_doubt(attempt: Attempt, kind: str, reason: dict[str, Any]) -> Origin:
    """Describe a question that the core itself asks. It needs the same people as the call's approvals did."""
    origins = [question._origin for question in attempt.run.state.questions_of(attempt.record)]
    rules = merged(rule for origin in origins if origin.approval for rule in origin.rules)
    distance = _distance_to_resumer(attempt, kind)
    return Origin(
        kind, (), attempt.tool_use, reason, owner_distance=distance, rules=rules, requester=attempt.run.requester
    )


def _distance_to_resumer(attempt: Attempt, kind: str) -> int:
    """The question is for whoever sent the answers. A tool in between has no reason to expect it, and may drop it."""
    distance = 0
    caller = attempt.run.caller
    while caller is not None and caller.policy.records_steps:
        distance += 1
        caller = caller.caller
    # It may have been asked when the resume began further down, and that answer counts.
    return min([distance, *(question._origin.owner_distance for question in attempt.own_questions(kind))])
