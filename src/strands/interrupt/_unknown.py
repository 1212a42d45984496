"""The question that follows work which started and was never seen to end."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._question import UNKNOWN_OUTCOME, InterruptException, Origin

if TYPE_CHECKING:
    from ._attempt import Attempt

RETRY, SKIP = "retry", "skip"


def ask_what_happened(current: Attempt, attempt: int, once_key: str | None = None) -> Any:
    """Return RETRY, SKIP or the result. A rejection counts as SKIP."""
    call: Any = current.tool_use
    reason = {
        "tool": call["name"],
        "input": call["input"],
        **({} if once_key is None else {"once": once_key}),
        "attempt": attempt,
        "idempotency_key": current.idempotency_key,
        "question": 'This started, and its result was lost. Answer "retry", "skip", or with the result.',
    }
    try:
        origin = Origin(UNKNOWN_OUTCOME, (), call, reason, owner_distance=distance_to_resumer(current))
        answer = current.ask(UNKNOWN_OUTCOME, origin, call["toolUseId"], by_name=False)
    except InterruptException as pause:
        if pause.interrupt.response is None:
            raise
        return SKIP
    word = answer.strip().lower() if isinstance(answer, str) else None
    return word if word in (RETRY, SKIP) else answer  # "Retry" is not the tool's result.


def distance_to_resumer(current: Attempt) -> int:
    """The question is for whoever sent the answers. A tool in between has no reason to expect it, and may drop it."""
    owner_distance, caller = 0, current.run.caller
    while caller is not None and caller.resuming:
        owner_distance, caller = owner_distance + 1, caller.caller
    # It may have been asked when the resume began further down, and that answer counts.
    return min(
        [owner_distance, *(question._origin.owner_distance for question in current.own_questions(UNKNOWN_OUTCOME))]
    )
