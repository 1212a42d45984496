"""What an agent and a team both do round a resume: show its answers to the hooks, and explain a conflict."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..hooks.events import BeforeAnswerEvent
from ..types.exceptions import ResumeConflictError

if TYPE_CHECKING:
    from ..interrupt import Interrupt
    from ..interrupt._child import Runnable


async def review_answer(run: Runnable[Any, Any], question: Interrupt, response: Any, by: str | None) -> str | None:
    """Give the reason for which a hook refuses the answer, if one does."""
    if not run.listens(BeforeAnswerEvent):
        return None
    # The hooks get a copy, so that none can answer the question behind the gate's back.
    event = BeforeAnswerEvent(run.host, copy.copy(question), response, by, run.invocation_state)
    await run.fire(event)
    if not event.cancel:
        return None
    return event.cancel if isinstance(event.cancel, str) else "A BeforeAnswerEvent hook has refused it."


@contextmanager
def explaining_conflicts(run: Runnable[Any, Any]) -> Iterator[None]:
    """Have a conflict that leaves the run say which tools this worker had started by then."""
    try:
        yield
    except ResumeConflictError as conflict:
        conflict.tools_run = list(dict.fromkeys([*run.tools_run, *(conflict.tools_run or ())]))
        raise
