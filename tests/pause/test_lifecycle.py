"""No path through the lifecycle's tables starts a body twice unless a person or a declaration allows it."""

import random

import pytest

from strands.interrupt._lifecycle import (
    ATTEMPT_TRANSITIONS,
    CALL_TRANSITIONS,
    CHILD_TRANSITIONS,
    PERMISSIONS,
    CallEvent,
    CallPhase,
    ChildPhase,
    IllegalTransition,
    next_phase,
)

STARTS = (CallEvent.START, CallEvent.START_REPEATABLE)


def after(event, has_run):
    """Tell whether a body has run that nobody has allowed to run again."""
    if event in PERMISSIONS or event is CallEvent.START_NOT_STORED:
        return False
    return has_run or event is CallEvent.START


def second_starts(table):
    """Search every path, and give the transitions that start a body again with no permission."""
    found, seen, due = [], set(), [(CallPhase.READY, False)]
    while due:
        phase, has_run = state = due.pop()
        if state not in seen:
            seen.add(state)
            found += [(phase, event) for event in table[phase] if has_run and event in STARTS]
            due += [(target, after(event, has_run)) for event, target in table[phase].items()]
    return found


def test_no_path_starts_a_body_twice_without_permission():
    assert second_starts(CALL_TRANSITIONS) == []


@pytest.mark.parametrize("phase", [CallPhase.RUNNING, CallPhase.STOPPED, CallPhase.LOST, CallPhase.RAN])
def test_the_search_finds_a_row_that_would_allow_it(phase):
    faulty = {**CALL_TRANSITIONS, phase: {**CALL_TRANSITIONS[phase], CallEvent.FIND_UNFINISHED: CallPhase.READY}}
    assert (CallPhase.READY, CallEvent.START) in second_starts(faulty)


@pytest.mark.parametrize("seed", range(20))
def test_random_events_start_a_body_no_more_often_than_they_permit(seed):
    dice, phase, starts, permissions = random.Random(seed), CallPhase.READY, 0, 1
    for event in dice.choices([event for event in CallEvent if event is not CallEvent.CLOSE], k=500):
        try:
            phase = next_phase(CALL_TRANSITIONS, phase, event)
        except IllegalTransition:
            continue
        starts += event in STARTS
        permissions += event in PERMISSIONS or event is CallEvent.START_NOT_STORED
        assert starts <= permissions
    assert starts > 1


@pytest.mark.parametrize("table", [CALL_TRANSITIONS, CHILD_TRANSITIONS, ATTEMPT_TRANSITIONS])
def test_every_phase_is_reached_and_can_come_to_an_end(table):
    def reachable(phase):
        found = {phase}
        while more := {target for each in found for target in table[each].values()} - found:
            found |= more
        return found

    first = next(iter(table))
    assert reachable(first) == set(type(first))
    assert all(any(not table[each] for each in reachable(phase)) for phase in table)


def test_a_finished_child_never_runs_again():
    assert CHILD_TRANSITIONS[ChildPhase.FINISHED] == {}
