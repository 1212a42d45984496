"""Applying checked answers: counting votes, expiring what is overdue, and keeping the record."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.codec import same_value
from ._decisions import APPROVE, REJECT, approval, decision_in, detail_of, expiry
from ._ledger import VOTE
from ._question import Interrupt
from ._rules import are_met, is_edit, names_people

if TYPE_CHECKING:
    from ._state import InterruptState

logger = logging.getLogger("strands.approvals")


class Ballot(NamedTuple):
    """An answer that fits its question.

    Attributes:
        is_counted: A caller above has checked it against the rules, and has counted the votes.
    """

    response: Any
    by: str | None
    is_counted: bool


def is_overdue(question: Interrupt, moment: float | None) -> bool:
    """`moment` is None for a run that leaves the clock to its caller."""
    deadline = question._origin.expires_at
    return moment is not None and deadline is not None and moment >= deadline


def apply_ballots(state: InterruptState, ballots: Mapping[str, Ballot], moment: float, *, keeps_time: bool) -> None:
    """The one place where a question gets its answer. A run that `keeps_time` first expires what is overdue."""
    for name, question in state.interrupts.items():
        ballot = ballots.get(name)
        if is_overdue(question, moment if keeps_time else None) and (ballot or question.response is None):
            question.response = expiry()
            state.ledger.record(question, moment)
        elif ballot is not None:
            question.response = ballot.response if ballot.is_counted else _count(state, question, ballot, moment)
            if question.response is not None:
                state.ledger.record(question, moment, by=ballot.by)


def _count(state: InterruptState, question: Interrupt, ballot: Ballot, moment: float) -> Any:
    """Add a vote. Give the question's answer, or None if it needs more votes."""
    origin = question._origin
    decision = decision_in(ballot.response, is_approval=origin.approval)
    if decision == REJECT or not (decision == APPROVE or names_people(origin.rules)):
        return ballot.response
    # The votes for another input, or for another account of what happened, are no votes for this one.
    has_edit = is_edit(origin, ballot.response)
    choice = None if decision == APPROVE else ballot.response
    votes = [] if has_edit else [vote for vote in origin.votes if same_value(vote["response"], choice)]
    if len(votes) < len(origin.votes) and not has_edit:
        logger.warning("The answer of %r differs from the earlier votes on %r, and voids them.", ballot.by, question.id)
    is_repeat = any(vote["by"] == ballot.by for vote in votes)
    if not is_repeat:
        votes.append({"by": ballot.by, "response": choice, "remember": detail_of(ballot.response, "remember")})
    if names_people(origin.rules):
        question._origin = origin._replace(votes=votes)
    # An edit goes down at once. If it needs more people, the call asks them in a new question that shows it.
    if not (has_edit or are_met(origin.rules, [vote["by"] for vote in votes], origin.requester)):
        if not is_repeat:
            state.ledger.note(question, moment, VOTE, ballot.response, ballot.by)
        return None
    if decision != APPROVE:
        return ballot.response
    _grant(state, question, votes, detail_of(ballot.response, "input"))
    return _signed(ballot, votes)


def _signed(ballot: Ballot, votes: list[dict[str, Any]]) -> Any:
    """Give the approval that goes down to the call. Only this function can put `approved_by` into one."""
    if ballot.response is True and ballot.by is None:
        return True
    signed = approval(detail_of(ballot.response, "input"), ballot.by, detail_of(ballot.response, "remember"))
    return signed if len(votes) == 1 else {**signed, "approved_by": [vote["by"] for vote in votes]}


def _grant(state: InterruptState, question: Interrupt, votes: list[dict[str, Any]], edit: Any) -> None:
    call: Any = question._origin.tool_use
    for vote in votes:
        if vote["remember"] is not None:
            approved = call["input"] if edit is None else edit
            state.ledger.grant(call["name"], approved if vote["remember"] == "input" else None, vote["by"])
