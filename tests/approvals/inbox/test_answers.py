"""Answering on the approvals page, and what the page then says."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.testclient import TestClient

from strands.approvals import RequireApproval, inbox_app
from strands.multiagent import GraphBuilder
from strands.session import SnapshotSessionManager
from strands.testing import tool_call
from tests.approvals.inbox.desk import Crash, Payout, refund_of
from tests.approvals.inbox.pages import at, buttons, post, press, soup, text

at_both_depths = pytest.mark.parametrize("depth", [0, 2])
on_both_stores = pytest.mark.parametrize("desk", ["files", "sqlite"], indirect=True)


def next_question(client, response):
    return client.get(soup(response).select_one("#following .row")["href"])


def client_for(desk, factory, name="ana"):
    app = inbox_app(desk.storage, factory, user=lambda request: name)
    return TestClient(app, "http://localhost", headers={"sec-fetch-site": "same-origin"})


def test_a_question_shows_its_chain_requester_defaults_and_rule(desk, ana):
    page = ana.get(desk.ask(depth=2, approvers=["ana", "ben", "cy"], quorum=2, expires_in=7300))
    assert "Order A-1 Amount 40 Currency USD Default Notify Yes Default" in text(page, ".fields")
    for expected in ("desk › level1 › level2", "Requested bysam", "Any 2 of ana, ben and cy.", "Expires in 2 hours"):
        assert expected in text(page)


@on_both_stores
@at_both_depths
def test_an_approval_runs_the_call_and_shows_the_reply(desk, ana, depth):
    done = press(ana, ana.get(desk.ask(depth=depth)), "Approve")
    assert "Approved by ana. The call ran and succeeded." in text(done, "#state")
    assert "Refunded 40.0 for A-1." in text(done, ".reply")
    assert (len(desk.effects), buttons(done)) == (1, [])


@on_both_stores
@at_both_depths
def test_the_note_of_a_rejection_reaches_the_model_and_the_record(desk, ana, depth):
    done = press(ana, ana.get(desk.ask(depth=depth)), "Reject", Note="Paid in March.")
    assert "Rejected by ana. The call did not run." in text(done, "#state")
    assert "Paid in March." in text(done, ".reply")
    assert "Paid in March." in text(ana.get("/record"))
    assert desk.effects == []


@on_both_stores
@at_both_depths
def test_a_quorum_needs_two_names(desk, visitor, ana, depth):
    address = desk.ask(depth=depth, quorum=2)
    voted = post(ana, address, action="approve")
    assert "Your vote is counted" in text(voted)
    assert buttons(voted) == ["Reject"]
    post(ana, address, action="approve")
    assert desk.effects == []
    assert "Approved by ana and ben." in text(post(visitor("ben"), address, action="approve"))
    assert len(desk.effects) == 1


def answer_at_the_same_moment(desk, address):
    """Both have loaded the session before either answers."""
    both_have_loaded = threading.Barrier(2)

    def approve(name):
        built = []

        def factory(session_id):
            built.append(desk.build(session_id))
            if len(built) == 1:
                both_have_loaded.wait(60)
            return built[-1]

        return post(client_for(desk, factory, name), address, action="approve")

    with ThreadPoolExecutor(2) as pool:
        return dict(zip(["ana", "ben"], pool.map(approve, ["ana", "ben"]), strict=True))


@on_both_stores
@at_both_depths
def test_two_votes_at_the_same_moment_both_count(desk, depth):
    answer_at_the_same_moment(desk, desk.ask(depth=depth, quorum=2))
    assert sorted(name for _, name in desk.record()) == ["ana", "ben"]
    assert len(desk.effects) == 1


@on_both_stores
def test_the_loser_of_a_close_race_is_told_who_won(desk):
    pages = answer_at_the_same_moment(desk, desk.ask())
    [(_, winner)] = desk.record()
    del pages[winner]
    [lost] = pages.values()
    assert f"{winner} answered first" in text(lost)
    assert len(desk.effects) == 1


def test_a_late_answer_is_told_who_won(desk, visitor, ana):
    address = desk.ask()
    post(visitor("ben"), address, action="approve")
    late = post(ana, address, action="reject")
    assert late.status_code == 409
    assert "ben answered first" in text(late)
    assert desk.record() == [("approve", "ben")]


@pytest.mark.parametrize(
    ("name", "offered", "told"),
    [("eve", [], "not among the people"), ("sam", ["Reject"], "You made this request")],
)
@on_both_stores
def test_a_stored_rule_holds_even_if_the_form_is_sent_anyway(desk, visitor, name, offered, told):
    address = desk.ask(depth=2, approvers=["ana", "sam"], self_approval=False)
    client = visitor(name)
    page = client.get(address)
    assert buttons(page) == offered
    assert told in text(page)
    refused = post(client, address, action="approve")
    assert refused.status_code == 403
    assert "Your answer was not taken" in text(refused)
    assert client.post(at(address, "edit"), data={"action": "approve", "reviewed": "{}"}).status_code == 403
    assert (desk.effects, desk.record()) == ([], [("refused", name)])


@on_both_stores
def test_an_expired_question_cannot_be_approved_but_its_agent_can_be_told(desk, ana):
    address = desk.ask(expires_in=0)
    assert "The deadline passed" in text(post(ana, address, action="approve"))
    told = press(ana, ana.get(address), "Tell the agent")
    assert "Expired. The call did not run." in text(told)
    assert "Nothing is waiting" in text(ana.get("/"))
    assert desk.effects == []


def test_a_tool_that_an_answer_will_run_again_is_named(desk, ana):
    assert "Any answer runs email_then_ask again from the start" in text(ana.get(desk.ask(tool_call("email_then_ask"))))


@pytest.mark.parametrize(("action", "told", "runs"), [("approve", "Approved by ana", 1), ("reject", "Rejected", 0)])
def test_a_question_in_a_graph(desk, action, told, runs):
    def build_graph(session_id):
        builder = GraphBuilder()
        builder.add_node(desk.agent("billing", [refund_of()], hooks=[RequireApproval("refund")]), "billing")
        builder.set_session_manager(SnapshotSessionManager(session_id, storage=desk.storage))
        return builder.build()

    build_graph("graph")("Settle it.")
    done = post(client_for(desk, build_graph), desk.address("graph"), action=action)
    assert text(done, "#state").startswith(told)
    assert len(desk.effects) == runs


def test_a_resume_that_pauses_again_leads_to_the_next_question(desk, ana):
    done = post(ana, desk.ask(refund_of("A-1"), refund_of("A-2")), action="approve")
    assert "Order A-2" in text(next_question(ana, done), ".fields")


def test_a_remembered_approval_covers_the_next_call(desk, ana):
    page = ana.get(desk.ask(refund_of("A-1"), refund_of("A-2"), allow_remember=True))
    press(ana, page, "Approve", This="Also all later calls of this kind in this session")
    assert [effect[0] for effect in desk.effects] == ["A-1", "A-2"]


def test_a_call_that_fails_is_not_shown_as_a_success(desk, ana):
    desk.failures.append(RuntimeError("The bank said no."))
    assert "The call ran and failed" in text(post(ana, desk.ask(), action="approve"), ".notice.bad")


def test_a_broken_factory_is_reported_and_the_note_is_kept(desk):
    def factory(session_id):
        raise RuntimeError("No model is configured.")

    page = post(client_for(desk, factory), desk.ask(), action="reject", note="Paid in March.")
    assert "Your answer was not taken. RuntimeError: No model is configured." in text(page)
    assert text(page, "#note") == "Paid in March."


def test_a_typed_question_checks_its_form(desk, ana):
    page = ana.get(desk.ask(tool_call("choose_payout"), depth=2))
    assert "How should we pay?" in text(page)
    page = press(ana, page, "Send answer")
    assert text(page, ".error") == "Choose one."
    page = press(ana, page, "Send answer", Method="credit", Days="0")
    assert "minimum of 1" in text(page, ".error")
    press(ana, page, "Send answer", Days="")
    assert (desk.effects, desk.record()) == ([Payout(method="credit")], [("answer", "ana")])


@pytest.mark.parametrize(
    ("form", "effects"),
    [
        ({"value": "42"}, ["42"]),
        ({"value": "false", "as_json": "on"}, [False]),
        ({"value": " "}, []),
        ({"value": "null", "as_json": "on"}, []),
        ({"value": "NaN", "as_json": "on"}, []),
        ({"value": '{"strands_decision": "reject", "by": "ben"}', "as_json": "on"}, []),
    ],
)
def test_a_question_with_no_schema_takes_text_or_json(desk, ana, form, effects):
    page = post(ana, desk.ask(tool_call("ask_anything")), action="answer", **form)
    assert (page.status_code, desk.effects) == (200 if effects else 422, effects)


@pytest.mark.parametrize(
    ("button", "typed", "runs", "told"),
    [
        ("Run it again", {}, 2, "Refunded 40.0"),
        ("Record this result", {"What": "Paid, reference 77."}, 1, "The agent’s replyPaid, reference 77."),
        ("Record this result", {"What": "Retry"}, 1, "would take this word as an order"),
        ("Skip it", {}, 1, "Skipped by ana. The call did not run again. It is not known whether it took effect."),
    ],
)
@on_both_stores
def test_a_resume_that_was_cut_short_is_continued_and_asks_what_happened(desk, ana, button, typed, runs, told):
    desk.failures.append(Crash())
    cut_short = post(ana, desk.ask(), action="approve")
    assert "The agent stopped with an error" in text(cut_short)
    question = next_question(ana, press(ana, cut_short, "Continue the work"))
    assert "its result was lost" in text(question)
    assert told in text(press(ana, question, button, **typed))
    assert len(desk.effects) == runs


def test_the_result_of_an_unknown_outcome_needs_the_same_quorum(desk, visitor, ana):
    ben = visitor("ben")
    desk.failures.append(Crash())
    address = desk.ask(quorum=2)
    post(ana, address, action="approve")
    question = next_question(ben, press(ben, post(ben, address, action="approve"), "Continue the work"))
    assert "Your vote is counted" in text(press(ben, question, "Record this result", What="Paid,\nreference 77."))
    done = press(ana, ana.get(question.url), "Confirm this result")
    assert "Paid, reference 77." in text(done, ".reply")
    assert len(desk.effects) == 1


@on_both_stores
def test_continuing_a_resume_that_is_still_running_starts_nothing(desk, visitor, ana):
    address = desk.ask()
    desk.may_finish.clear()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(post, visitor("ben"), address, action="approve")
        try:
            assert desk.has_started.wait(60)
            page = press(ana, ana.get(address), "Continue the work")
        finally:
            desk.may_finish.set()
    assert "Somebody else is at work" in text(page)
    assert len(desk.effects) == 1


@pytest.mark.parametrize(
    ("button", "runs", "asks_again"),
    [("Go on with the earlier one", 1, False), ("Start it as a new one", 0, True), ("Reject", 0, False)],
)
def test_a_diverged_replay_shows_both_prompts(desk, ana, button, runs, asks_again):
    stopped = post(ana, desk.ask(tool_call("delegate")), action="approve")
    assert "ReplayError" not in text(stopped)
    question = next_question(ana, stopped)
    assert "Before the pause Refund it, attempt 1. Now Refund it, attempt 2." in text(question)
    done = press(ana, question, button)
    assert (len(desk.effects), bool(text(done, "#following"))) == (runs, asks_again)


@pytest.mark.parametrize("address", ["/questions/000000000000", "/questions/0?session=..", "/questions/0?session=%00"])
def test_an_unknown_question_is_a_404(ana, address):
    assert ana.get(address).status_code == 404
