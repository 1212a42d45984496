"""The two answers that the loop itself understands, as plain JSON."""

from typing import Any

from .._base.codec import json_form

KEY = "strands_decision"
APPROVE = "approve"
REJECT = "reject"
EXPIRE = "expire"


def approval(edited_input: Any = None, by: str | None = None, remember: str | None = None) -> dict[str, Any]:
    decision = {KEY: APPROVE, "input": json_form(edited_input), "by": by}
    return decision if remember is None else {**decision, "remember": remember}


def rejection(message: str | None = None, by: str | None = None) -> dict[str, Any]:
    return {KEY: REJECT, "message": message, "by": by}


def expiry() -> dict[str, Any]:
    return {KEY: EXPIRE, "message": "The request expired before anyone answered it, so it counts as rejected."}


def decision_in(response: Any, *, is_approval: bool) -> str | None:
    """Name the decision that an answer makes, if any. Bare booleans decide approvals alone."""
    if isinstance(response, dict):
        decision = response.get(KEY)
        return decision if decision in (APPROVE, REJECT, EXPIRE) else None
    if is_approval and isinstance(response, bool):
        return APPROVE if response else REJECT
    return None


def without_envelope(response: Any) -> Any:
    """Read an answer to an approval that AG-UI has wrapped as `{"response": ...}` or `{"cancelled": true}`."""
    if not isinstance(response, dict) or len(response) != 1:
        return response
    return False if response.get("cancelled") is True else response.get("response", response)


def detail_of(response: Any, name: str) -> Any:
    """Read `input`, `message`, `by`, `remember` or `approved_by` from a decision."""
    return response.get(name) if isinstance(response, dict) and KEY in response else None


def refusal_in(response: Any, *, is_approval: bool) -> str | None:
    """Give what the model is to be told, if the answer is a no. To an approval, all but a yes is one."""
    decision = decision_in(response, is_approval=is_approval)
    if response is None or decision == APPROVE or (decision is None and not is_approval):
        return None
    return str(detail_of(response, "message") or "A person rejected this request. Do not try it again.")
