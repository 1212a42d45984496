"""The one rule for a doubt about an approval: it is never silent, and never a dead end.

Code that finds a doubt names its kind, and `weigh` says whether to go on, to refuse or to ask a person. Where a
program may be right as it is, only a strict policy changes what it does.
"""

from __future__ import annotations

import logging
from enum import Enum, auto

logger = logging.getLogger("strands.approvals")


class Remedy(Enum):
    WARN = auto()  # Log a warning that names the fix, and go on.
    REFUSE = auto()  # Run nothing, and say why.
    ASK = auto()  # Pause on a question that explains the doubt.


class Doubt(Enum):
    CALL_CANNOT_RUN = auto()  # An argument is missing, invalid or misspelt.
    ARGUMENT_DROPPED = auto()  # The person would be shown an argument that the tool ignores.
    HOOK_CHANGES_EDIT = auto()  # A hook would make something else of an approver's edit.
    MEANING_CHANGED = auto()  # A deploy has changed what the approved input does.
    TOOL_GONE = auto()  # A deploy has removed the approved tool.
    REASON_CHANGED = auto()  # An answer is used for another reason than the one that was shown.
    BODY_WILL_RUN_AGAIN = auto()  # A question is leaving a tool that has not declared that it may run again.
    RETRIED = auto()  # A hook or middleware runs an approved tool again, which has not declared that it may.
    CHILD_DIVERGED = auto()  # A sub-agent call fits no record, while a namesake is unfinished.
    CHILD_MAY_REPEAT = auto()  # The same, while a namesake has finished.
    POLICY_SLIP = auto()  # A policy's name or condition looks mistyped.
    OUT_OF_REACH = auto()  # A tool that a policy names runs on a thread which that policy does not reach.
    CALLER_ABSENT = auto()  # A sub-agent with its own session goes on alone, without the hooks that it inherited.
    ARGUMENTS_ABSENT = auto()  # A recorded turn goes on without the arguments that it began with.
    REPLY_LOST = auto()  # A tool's request was sent, and its reply never came.
    STORE_CANNOT_CLAIM = auto()  # Nothing keeps two workers from resuming one pause.


# What each doubt leads to by default, and under a strict policy.
_REMEDIES = {
    Doubt.CALL_CANNOT_RUN: (Remedy.REFUSE, Remedy.REFUSE),
    Doubt.ARGUMENT_DROPPED: (Remedy.WARN, Remedy.REFUSE),
    Doubt.HOOK_CHANGES_EDIT: (Remedy.WARN, Remedy.ASK),
    Doubt.MEANING_CHANGED: (Remedy.ASK, Remedy.ASK),
    Doubt.TOOL_GONE: (Remedy.WARN, Remedy.ASK),
    Doubt.REASON_CHANGED: (Remedy.WARN, Remedy.WARN),
    # A strict policy also makes each start of such a body spend its approval: see `CallRecord.spent_approval`.
    Doubt.BODY_WILL_RUN_AGAIN: (Remedy.WARN, Remedy.WARN),
    # Under a strict policy the first run has spent the approval, so the gate stops the retry before this is weighed.
    Doubt.RETRIED: (Remedy.WARN, Remedy.ASK),
    Doubt.CHILD_DIVERGED: (Remedy.ASK, Remedy.ASK),
    Doubt.CHILD_MAY_REPEAT: (Remedy.WARN, Remedy.ASK),
    Doubt.POLICY_SLIP: (Remedy.WARN, Remedy.ASK),
    Doubt.OUT_OF_REACH: (Remedy.WARN, Remedy.WARN),
    Doubt.CALLER_ABSENT: (Remedy.WARN, Remedy.REFUSE),
    Doubt.ARGUMENTS_ABSENT: (Remedy.WARN, Remedy.WARN),
    Doubt.REPLY_LOST: (Remedy.WARN, Remedy.ASK),
    Doubt.STORE_CANNOT_CLAIM: (Remedy.WARN, Remedy.REFUSE),
}


def remedy_for(doubt: Doubt, *, strict: bool) -> Remedy:
    return _REMEDIES[doubt][strict]


def weigh(doubt: Doubt, problem: str, fix: str = "", *, strict: bool = False) -> Remedy:
    """Give the remedy for a doubt. If that is a warning, it has been logged."""
    remedy = remedy_for(doubt, strict=strict)
    if remedy is Remedy.WARN:
        logger.warning("%s %s", problem, fix)
    return remedy
