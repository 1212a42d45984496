"""An approval covers what the call meant when it was shown, whatever is deployed during the pause."""

import pytest

from strands import tool
from strands.approvals import RequireApproval
from tests.pause.kit import World, agent, approve, names, pay, strict, team_of, texts


@pytest.fixture(params=[("file", 0), ("snapshot", 0), ("file", 2), ("snapshot", 2), (None, 2)], ids=str)
def deployed(request, tmp_path):
    """A world whose clerk is built anew for each resume. The one object at the top of a process never is."""
    store, depth = request.param
    return World(store, tmp_path, depth)


def versions_of_pay(paid):
    def renamed(cents: int | None = None, note: str = ""):
        paid.append(cents or "everything")

    def retyped(amount: float, note: str = ""):
        paid.append(amount)

    def other_default(amount: int, note: str = "urgent"):
        paid.append(amount)

    def reworded(amount: int, note: str = ""):
        """Send money.

        Args:
            amount: How much.
        """
        paid.append(amount)

    return {each.__name__: tool(name="pay")(each) for each in (renamed, retyped, other_default, reworded)}


@pytest.mark.parametrize(
    ("version", "told", "paid"),
    [("renamed", "'amount'", "everything"), ("retyped", "'amount'", 50), ("other_default", "urgent", 50)],
)
def test_a_change_of_meaning_is_asked_about_once_more(deployed, version, told, paid):
    paused = deployed.clerk(pay(50), hooks=[RequireApproval("pay")])
    deployed.pay = versions_of_pay(deployed.paid)[version]
    again = deployed(approve(paused))
    [question] = again.interrupts
    assert told in question.reason["doubt"]
    assert deployed.paid == []
    assert (names(deployed(approve(again))), deployed.paid) == ([], [paid])


def test_new_wording_is_no_change(deployed):
    paused = deployed.clerk(pay(50), hooks=[strict("pay")])
    deployed.pay = versions_of_pay(deployed.paid)["reworded"]
    assert (names(deployed(approve(paused))), deployed.paid) == ([], [50])


def test_the_second_question_takes_an_edit_for_the_new_tool(deployed):
    paused = deployed.clerk(pay(50), hooks=[strict("pay")])
    deployed.pay = versions_of_pay(deployed.paid)["renamed"]
    [question] = deployed(approve(paused)).interrupts
    assert (names(deployed([question.approve(input={"cents": 5000})])), deployed.paid) == ([], [5000])


def test_a_strict_approval_is_not_spent_on_a_tool_that_is_gone(deployed):
    paused = deployed.clerk(pay(50), hooks=[strict("pay")])
    original = deployed.pay
    deployed.pay = tool(name="other")(lambda: None)
    again = deployed(approve(paused))
    assert "is gone" in again.interrupts[0].reason["doubt"]
    deployed.pay = original
    deployed(approve(again))
    assert texts(deployed.seen) == ["paid 50"]


def test_a_tool_that_is_swapped_in_the_paused_agent_is_asked_about(live):
    paused = live.clerk(pay(50), hooks=[RequireApproval("pay")])
    live.top.tool_registry.replace(versions_of_pay(live.paid)["renamed"])
    assert (names(live(approve(paused))), live.paid) == (["approval"], [])


@pytest.mark.parametrize("kind", ["graph", "swarm"])
def test_a_change_of_meaning_in_a_team_is_asked_about(stored, kind):
    def build(**options):
        return team_of(kind, agent("clerk", pay(50), tools=[stored.pay], hooks=[strict("pay")]), **options)

    paused = stored.run(build)
    stored.pay = versions_of_pay(stored.paid)["renamed"]
    assert (names(stored(approve(paused))), stored.paid) == (["approval"], [])
