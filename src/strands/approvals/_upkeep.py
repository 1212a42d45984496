"""Moving a session on that nobody is going to resume: its question has expired, or its worker has died."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..event_loop._session import store_of
from ..interrupt._absent import had_caller, lacks_anything_alone
from ..interrupt._resume import STOPPED
from ..storage._file_claim import FileClaim
from ..storage._held import CannotClaim
from ..storage._lease import Lease
from ..types.exceptions import ResumeConflictError
from ._answering import Factory, open_for_resume
from ._waiting import Waiting, is_nested_turn, session_manager_of


def move_on(item: Waiting, factory: Factory) -> None:
    """Resume the run of an expired or unfinished item with no answers, if that is safe without a person."""
    if is_nested_turn(item):
        return
    with suppress(ResumeConflictError):  # Another worker is at it, or has finished it.
        owner = open_for_resume(item, factory, None, None)
        state = owner._interrupt_state
        if lacks_anything_alone(state):
            return
        # Firing a deadline also continues an unfinished resume of the same run, so it has to pass the same check.
        # If the stored state changes after this look at it, the resume finds itself stale and runs nothing.
        needs_a_person_or_caller = STOPPED in state.notes or had_caller(state)
        if state.resume_answers is None or (not needs_a_person_or_caller and _is_free_and_fenced(item, owner)):
            owner([])


def _is_free_and_fenced(item: Waiting, owner: Any) -> bool:
    """Without fencing, a worker that only seemed dead could wake up and run the same tools."""
    session = store_of(session_manager_of(item, owner))
    location = None if session is None else session.locate(owner)
    if location is None or not hasattr(location.store, "acquire_claim"):
        return False
    try:
        claim = location.store.acquire_claim(location.key)
    except CannotClaim:
        return False
    if claim is None:
        return False
    claim.release()
    return isinstance(claim, (FileClaim, Lease))  # A store's own kind of claim does not guard its writes.
