"""The phases of a call, a child and an attempt, and every transition between them.

Nothing else changes a phase: the records call `next_phase`, which refuses a transition that is not in a table. This
file has no asyncio and no I/O in it, so that a test can walk it. docs/architecture.md has the diagram.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import TypeVar

# A call is one tool call, or one visit to a node. Its phase outlives pauses and restarts, and it is what keeps a body
# from running twice: a body starts only from READY, and the only ways back to READY are in PERMISSIONS.


class CallPhase(IntEnum):
    READY = auto()  # The body may start, once the hooks have let it through.
    RUNNING = auto()  # The body has started, and has not been seen to stop.
    RUNNING_REPEATABLE = auto()  # The same, for a body that is declared safe to run again.
    STOPPED = auto()  # The body has stopped at a known point: a question, or a child that is to be continued.
    LOST = auto()  # The body had started, and nobody saw how it ended.
    RAN = auto()  # The call has its outcome, and the hooks after it are not through.
    CLOSED = auto()  # The call has its result, and its record is dropped.


class CallEvent(IntEnum):
    START = auto()
    START_REPEATABLE = auto()
    START_NOT_STORED = auto()  # The start could not be stored, so the body never began.
    STOP = auto()
    FIND_UNFINISHED = auto()  # A later attempt finds the body still marked as running.
    FIND_WAITING = auto()  # The lost body had got no further than waiting for a child, whose steps are stored.
    LOSE_CHILDREN = auto()  # The body was cut off together with children whose steps were not being recorded.
    LOSE_TASK = auto()  # A background task was cut off. It may have started its body since its record was stored.
    RESUME = auto()  # Somebody has sent answers, or has sent the same answers again.
    RETRY_BY_PERSON = auto()  # The answer to `outcome_unknown` was "retry".
    RETRY_BY_HOOK = auto()  # A hook or a middleware has asked for another try.
    END = auto()  # The outcome is known: the body's own, a refusal, or one that a person has supplied.
    CLOSE = auto()


CALL_TRANSITIONS: Mapping[CallPhase, Mapping[CallEvent, CallPhase]] = {
    CallPhase.READY: {
        CallEvent.START: CallPhase.RUNNING,
        CallEvent.START_REPEATABLE: CallPhase.RUNNING_REPEATABLE,
        CallEvent.LOSE_TASK: CallPhase.LOST,
        CallEvent.RETRY_BY_HOOK: CallPhase.READY,
        CallEvent.END: CallPhase.RAN,
        CallEvent.CLOSE: CallPhase.CLOSED,
    },
    CallPhase.RUNNING: {
        CallEvent.START_NOT_STORED: CallPhase.READY,
        CallEvent.STOP: CallPhase.STOPPED,
        CallEvent.FIND_UNFINISHED: CallPhase.LOST,
        CallEvent.LOSE_CHILDREN: CallPhase.LOST,
        CallEvent.RETRY_BY_HOOK: CallPhase.READY,  # Middleware has given up waiting for the body.
        CallEvent.END: CallPhase.RAN,
        CallEvent.CLOSE: CallPhase.CLOSED,
    },
    CallPhase.RUNNING_REPEATABLE: {
        CallEvent.START_NOT_STORED: CallPhase.READY,
        CallEvent.STOP: CallPhase.READY,
        CallEvent.FIND_UNFINISHED: CallPhase.READY,
        CallEvent.LOSE_CHILDREN: CallPhase.LOST,
        CallEvent.RETRY_BY_HOOK: CallPhase.READY,
        CallEvent.END: CallPhase.RAN,
        CallEvent.CLOSE: CallPhase.CLOSED,
    },
    CallPhase.STOPPED: {
        CallEvent.RESUME: CallPhase.READY,
        CallEvent.LOSE_TASK: CallPhase.LOST,
        CallEvent.RETRY_BY_HOOK: CallPhase.READY,
        CallEvent.END: CallPhase.RAN,
        CallEvent.CLOSE: CallPhase.CLOSED,
    },
    CallPhase.LOST: {
        CallEvent.FIND_WAITING: CallPhase.STOPPED,
        CallEvent.RETRY_BY_PERSON: CallPhase.READY,
        CallEvent.END: CallPhase.RAN,
        CallEvent.CLOSE: CallPhase.CLOSED,
    },
    CallPhase.RAN: {
        CallEvent.RETRY_BY_HOOK: CallPhase.READY,
        CallEvent.END: CallPhase.RAN,  # Middleware or a refusal has replaced the outcome.
        CallEvent.CLOSE: CallPhase.CLOSED,
    },
    CallPhase.CLOSED: {},
}

# The events by which a person or a declaration allows a body to start again.
PERMISSIONS = frozenset(
    {CallEvent.RESUME, CallEvent.RETRY_BY_PERSON, CallEvent.RETRY_BY_HOOK, CallEvent.START_REPEATABLE}
)


# A child is one call of an agent, Graph or Swarm from inside a body. A later attempt replays a finished child, and
# continues any other from its snapshot.


class ChildPhase(IntEnum):
    NEW = auto()
    RUNNING = auto()
    PAUSED = auto()
    FINISHED = auto()
    FAILED = auto()  # It raised an error.
    CUT_OFF = auto()  # It was cancelled or revoked, or its process died.


class ChildEvent(IntEnum):
    ENTER = auto()
    PAUSE = auto()
    FINISH = auto()
    FAIL = auto()
    CUT_OFF = auto()


CHILD_TRANSITIONS: Mapping[ChildPhase, Mapping[ChildEvent, ChildPhase]] = {
    ChildPhase.NEW: {
        ChildEvent.ENTER: ChildPhase.RUNNING,
        ChildEvent.FAIL: ChildPhase.FAILED,
    },
    ChildPhase.RUNNING: {
        ChildEvent.PAUSE: ChildPhase.PAUSED,
        ChildEvent.FINISH: ChildPhase.FINISHED,
        ChildEvent.FAIL: ChildPhase.FAILED,
        ChildEvent.CUT_OFF: ChildPhase.CUT_OFF,
    },
    ChildPhase.PAUSED: {
        ChildEvent.ENTER: ChildPhase.RUNNING,
        ChildEvent.FAIL: ChildPhase.PAUSED,  # Its answers were refused before it was entered, so its pause stands.
    },
    ChildPhase.FAILED: {
        ChildEvent.ENTER: ChildPhase.RUNNING,
        ChildEvent.FAIL: ChildPhase.FAILED,
    },
    ChildPhase.CUT_OFF: {
        ChildEvent.ENTER: ChildPhase.RUNNING,
        ChildEvent.FAIL: ChildPhase.FAILED,
    },
    ChildPhase.FINISHED: {},
}


# An attempt is one run of a body from its first line, and is never stored. Its step owns the body's task, and moves
# the phase before it cancels that task. So the phase says why the body is being cancelled.


class AttemptPhase(IntEnum):
    RUNNING = auto()
    PAUSING = auto()  # A child in another task has paused, and the step is stopping the body for that.
    FORCED = auto()  # `cancel(force=True)` was called.
    TIMED_OUT = auto()
    CANCELLED = auto()  # A cancel has come from above: the caller's task was cancelled, or its stream was closed.
    CANCELLED_AGAIN = auto()  # The body outlived that cancel, and another has come.
    ENDED = auto()  # The body is over. An agent that one of its leftover tasks calls is nobody's child.
    REVOKED = auto()  # The body is over and will run again or was given up, so its leftover tasks may call no agent.


class AttemptEvent(IntEnum):
    PAUSE = auto()
    FORCE = auto()
    TIME_OUT = auto()
    CANCEL = auto()
    END = auto()
    REVOKE = auto()


_ENDINGS = {AttemptEvent.END: AttemptPhase.ENDED, AttemptEvent.REVOKE: AttemptPhase.REVOKED}

# A stronger reason to stop replaces a weaker one. A weaker one has no row, and the step ignores it.
ATTEMPT_TRANSITIONS: Mapping[AttemptPhase, Mapping[AttemptEvent, AttemptPhase]] = {
    AttemptPhase.RUNNING: {
        AttemptEvent.PAUSE: AttemptPhase.PAUSING,
        AttemptEvent.FORCE: AttemptPhase.FORCED,
        AttemptEvent.TIME_OUT: AttemptPhase.TIMED_OUT,
        AttemptEvent.CANCEL: AttemptPhase.CANCELLED,
        **_ENDINGS,
    },
    AttemptPhase.PAUSING: {
        AttemptEvent.FORCE: AttemptPhase.FORCED,
        AttemptEvent.TIME_OUT: AttemptPhase.TIMED_OUT,
        AttemptEvent.CANCEL: AttemptPhase.CANCELLED,
        **_ENDINGS,
    },
    AttemptPhase.FORCED: {
        AttemptEvent.TIME_OUT: AttemptPhase.TIMED_OUT,
        AttemptEvent.CANCEL: AttemptPhase.CANCELLED,
        **_ENDINGS,
    },
    AttemptPhase.TIMED_OUT: {AttemptEvent.CANCEL: AttemptPhase.CANCELLED, **_ENDINGS},
    AttemptPhase.CANCELLED: {AttemptEvent.CANCEL: AttemptPhase.CANCELLED_AGAIN, **_ENDINGS},
    AttemptPhase.CANCELLED_AGAIN: {AttemptEvent.CANCEL: AttemptPhase.CANCELLED_AGAIN, **_ENDINGS},
    AttemptPhase.ENDED: {},
    AttemptPhase.REVOKED: {},
}

Phase = TypeVar("Phase", bound=IntEnum)
Event = TypeVar("Event", bound=IntEnum)


class IllegalTransition(BaseException):
    """The core has a bug. This is no `Exception`, so that nothing turns it into a tool's error result and goes on."""


def next_phase(table: Mapping[Phase, Mapping[Event, Phase]], phase: Phase, event: Event) -> Phase:
    try:
        return table[phase][event]
    except KeyError:
        raise IllegalTransition(f"{event!r} cannot happen in {phase!r}. Please report this as a bug.") from None
