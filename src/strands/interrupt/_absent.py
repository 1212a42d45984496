"""What a stored run had from outside, and lacks when somebody else continues it: its caller, and its arguments."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._doubts import Doubt, Remedy, weigh

if TYPE_CHECKING:
    from ._resume import Resumable
    from ._run import Run
    from ._state import InterruptState

_CALLER = "caller"
"""The note of a sub-agent with its own session. It says what covered the sub-agent from above."""
_NO_HOOKS = "no_hooks"
_HOOKS = "hooks"
_STRICT = "strict"


def note_caller(run: Run[Any]) -> None:
    """Keep with the run's own session whether it has a caller now."""
    notes = run.state.notes
    notes.pop(_CALLER, None)
    if run.session is None or not _has_caller(run):
        return
    if not run.inherited:
        notes[_CALLER] = _NO_HOOKS
    else:
        notes[_CALLER] = _STRICT if _is_under_strict_policy(run) else _HOOKS


def check_caller(run: Run[Any]) -> None:
    """Before a run goes on, make sure that it has not lost hooks that it had inherited.

    Raises:
        ValueError: It has lost a strict policy.
    """
    cover = run.state.notes.get(_CALLER)
    if cover not in (_HOOKS, _STRICT) or _has_caller(run):
        return
    problem = f"{run.name!r} began as a sub-agent, and on its own it runs without its caller's hooks and policies."
    fix = "Answer or continue the caller instead, or abandon this run."
    if weigh(Doubt.CALLER_ABSENT, problem, fix, strict=cover == _STRICT) is Remedy.REFUSE:
        raise ValueError(f"{problem} {fix} Nothing ran.")


def check_arguments(run: Resumable[Any]) -> None:
    """Warn if a recorded turn goes on without arguments that it began with. Their values are never stored."""
    if run.caller is not None:  # Its caller's tool gives it the arguments again.
        return
    if lost := [name for name in _arguments_of_turn(run.state) if name not in run.argument_names()]:
        problem = f"The turn of {run.name!r} began with {lost}, and goes on without."
        weigh(Doubt.ARGUMENTS_ABSENT, problem, "To keep them, call the agent with no prompt and the same arguments.")


def had_caller(state: InterruptState) -> bool:
    return _CALLER in state.notes


def lacks_anything_alone(state: InterruptState) -> bool:
    """Tell whether a stored run would lack hooks or arguments that it has had, if it went on with none."""
    return state.notes.get(_CALLER) in (_HOOKS, _STRICT) or bool(_arguments_of_turn(state))


def _arguments_of_turn(state: InterruptState) -> list[str]:
    if state.turn is None or state.resume_answers is None:
        return []
    return list(state.turn["arguments"])


def _has_caller(run: Run[Any]) -> bool:
    return run.parent is not None or bool(run.inherited)


def _is_under_strict_policy(run: Run[Any]) -> bool:
    attempt = run.parent
    while attempt is not None and not attempt.is_strict:
        attempt = attempt.run.parent
    return attempt is not None
