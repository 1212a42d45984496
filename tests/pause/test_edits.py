"""An approver's edit is a new input, which hooks and policies judge before it runs."""

import pytest

from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.interventions import Deny, InterventionHandler, Proceed
from tests.pause.kit import agent, answer, approve, names, pay, strict, team_of, texts


def limit(event: BeforeToolCallEvent):
    if event.tool_use["input"].get("amount", 0) > 1000:
        event.cancel_tool = "over the limit"


def to_cents(event: BeforeToolCallEvent):
    event.tool_use["input"]["amount"] *= 100


def edit(result, amount):
    return [question.approve(input={"amount": amount}) for question in result.interrupts]


def test_a_hooks_limit_holds_for_an_edit(nested):
    nested(edit(nested.clerk(pay(500), hooks=[limit, RequireApproval("pay")]), 9999))
    assert (nested.paid, texts(nested.seen)) == ([], ["over the limit"])


def test_an_interventions_denial_holds_for_an_edit(nested):
    class Limit(InterventionHandler):
        name = "limit"

        def before_tool_call(self, event, **kwargs):
            return Deny(reason="too much") if event.tool_use["input"]["amount"] > 1000 else Proceed()

    nested(edit(nested.clerk(pay(500), hooks=[RequireApproval("pay")], interventions=[Limit()]), 9999))
    assert nested.paid == []
    assert "too much" in texts(nested.seen)[0]


def test_a_hook_that_had_its_answer_asks_again_about_an_edit(nested):
    def second_look(event: BeforeToolCallEvent):
        event.interrupt("look", event.tool_use["input"])

    asked = nested(answer(nested.clerk(pay(500), hooks=[second_look, RequireApproval("pay")])))
    again = nested(edit(asked, 9999))
    assert ([question.reason for question in again.interrupts], nested.paid) == ([{"amount": 9999}], [])
    nested(answer(again))
    assert nested.paid == [9999]


def test_an_edit_that_a_hook_would_change_runs_as_typed_with_a_warning(nested, caplog):
    nested(edit(nested.clerk(pay(5), hooks=[to_cents, RequireApproval("pay")]), 300))
    assert nested.paid == [300]
    assert "strict=True" in caplog.text


def test_a_strict_policy_first_shows_the_edit_and_what_the_hook_makes_of_it(nested):
    again = nested(edit(nested.clerk(pay(5), hooks=[to_cents, strict("pay")]), 300))
    [question] = again.interrupts
    assert (question.reason["input"], question.reason["input_from_hooks"]) == ({"amount": 300}, {"amount": 30000})
    assert nested.paid == []
    assert (names(nested(approve(again))), nested.paid) == ([], [300])


def test_a_policy_can_forbid_edits(nested):
    paused = nested.clerk(pay(5), hooks=[RequireApproval("pay", allow_edit=False)])
    with pytest.raises(ValueError, match="allow_edit=False"):
        nested(edit(paused, 6))
    nested(approve(paused))
    assert nested.paid == [5]


@pytest.mark.parametrize("kind", ["graph", "swarm"])
def test_a_hooks_limit_holds_for_an_edit_in_a_team(world, kind):
    def build(**options):
        return team_of(kind, agent("clerk", pay(500), tools=[world.pay], hooks=[limit, strict("pay")]), **options)

    assert (names(world(edit(world.run(build), 9999))), world.paid) == ([], [])
