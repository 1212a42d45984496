"""A sub-agent call that fits no record leaves a question, and every answer to it leads on."""

import itertools

import pytest

from strands.types.exceptions import ReplayError
from tests.pause.kit import agent, approve, names, pay, strict, team_of, texts, working

pytestmark = pytest.mark.usefixtures("impatient")


def dated(world, prompts=None, kind="agent", **options):
    """Start a tool whose sub-agent pays 1 freely, and then asks about 200."""
    prompts = prompts or (f"It is {hour}." for hour in itertools.count())

    def work(tool_context):
        child = agent("payer", pay(1), pay(200), tools=[world.pay])
        (child if kind == "agent" else team_of(kind, child))(next(prompts))

    policy = strict("pay", when=lambda call: call["input"]["amount"] > 100)
    return working(world, work, [policy], **{"cascade": True, **options})


def diverge(world, paused):
    with pytest.raises(ReplayError, match="replay_diverged"):
        world(approve(paused))
    [question] = world.top.pending_interrupts
    assert (question.name, world.paid) == ("replay_diverged", [1])
    return question


@pytest.mark.parametrize("kind", ["agent", "graph", "swarm"])
def test_same_goes_on_with_the_earlier_call(nested, kind):
    question = diverge(nested, dated(nested, kind=kind))
    assert (question.reason["prompt_before"], question.reason["prompt_now"]) == ("It is 0.", "It is 1.")
    assert (names(nested([question.respond("same")])), nested.paid) == ([], [1, 200])


def test_new_runs_another_call_which_does_not_get_the_earlier_approval(nested):
    question = diverge(nested, dated(nested))
    again = nested([question.respond("new")])
    assert (names(again), nested.paid) == (["approval"], [1, 1])
    assert (names(nested([again.interrupts[0].reject()])), nested.paid) == ([], [1, 1])


def test_a_rejection_of_the_doubt_ends_the_call_and_lists_what_was_done(nested):
    question = diverge(nested, dated(nested))
    with pytest.raises(ValueError, match="same"):
        nested([question.respond("yes")])
    assert (names(nested([question.reject()])), nested.paid) == ([], [1])
    assert "paid 1" in texts(nested.seen)[0]


def test_a_rejection_of_the_approval_needs_no_match(nested):
    [question] = dated(nested).interrupts
    assert (names(nested([question.reject()])), nested.paid) == ([], [1])
    assert "paid 1" in texts(nested.seen)[0]


def test_the_first_answers_close_the_doubt_once_the_call_fits(nested):
    paused = dated(nested, iter(["first", "other", "first"]))
    diverge(nested, paused)
    assert (names(nested(approve(paused))), nested.paid) == ([], [1, 200])


def test_the_doubt_names_a_tool_that_its_answer_will_run_again(nested):
    assert diverge(nested, dated(nested, cascade=False)).reruns == ["work"]
