"""A sub-agent with a session of its own does not go on without its caller's policies in silence."""

import pytest

from strands.approvals import RequireApproval, watch
from strands.testing import tool_call
from tests.pause.kit import agent, approve, delegating_to, gate, names, pay, session_in, team_of

ALONE = "began as a sub-agent"


@pytest.fixture
def billing(live, tmp_path):
    def build(*turns, **options):
        session = session_in("snapshot", tmp_path, "billing")
        return agent("billing", *(turns or (pay(1), pay(9999))), tools=[live.pay], session_manager=session, **options)

    return build


def desk_over(build, *hooks):
    return agent("desk", tool_call("delegate"), tools=[delegating_to(build)], hooks=list(hooks))


def answers_for(paused):
    return [question.approve() for question in paused.pending_interrupts]


@pytest.mark.parametrize("between", ["nothing", "an agent", "a graph"])
def test_under_a_strict_policy_it_goes_on_only_through_its_caller(live, billing, between):
    below = {
        "nothing": billing,
        "an agent": lambda: desk_over(billing),
        "a graph": lambda: team_of("graph", desk_over(billing)),
    }
    desk = desk_over(below[between], RequireApproval("pay", strict=True))
    paused = desk("go")
    alone = billing()
    with pytest.raises(ValueError, match=ALONE):
        alone(answers_for(alone))
    assert live.paid == []
    assert (names(desk(approve(paused))), live.paid) == (["approval"], [1])


def test_a_resume_that_was_cut_short_is_refused_too_and_can_be_abandoned(live, billing):
    def failing():
        return billing(pay(1), OSError("down"))

    desk = desk_over(failing, RequireApproval("pay", strict=True))
    with pytest.raises(Exception, match="down"):
        desk(approve(desk("go")))
    with pytest.raises(ValueError, match=ALONE):
        billing()([])
    billing().abandon_interrupts()
    assert (live.paid, billing().pending_interrupts) == ([1], [])


def test_under_another_policy_it_warns(live, billing, caplog):
    desk_over(billing, RequireApproval("pay"))("go")
    alone = billing()
    alone(answers_for(alone))
    assert (live.paid, caplog.text.count(ALONE)) == ([1, 9999], 1)


def test_one_that_has_inherited_nothing_goes_on_alone(live, billing, caplog):
    desk_over(lambda: billing(pay(1), hooks=[gate]))("go")
    alone = billing(pay(1), hooks=[gate])
    alone([question.respond("yes") for question in alone.pending_interrupts])
    assert (live.paid, ALONE in caplog.text) == ([1], False)


def test_the_watcher_fires_no_deadline_that_would_let_it_go_on_alone(live, billing, tmp_path):
    desk_over(billing, RequireApproval("pay", expires_in=0))("go")
    errors = []
    watch(str(tmp_path), lambda _: billing(), on_error=lambda *each: errors.append(each), once=True)
    assert (live.paid, errors) == ([], [])
