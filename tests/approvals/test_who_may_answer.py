"""Approvers, quorums, the answer hook, remembered approvals, and what the record keeps of them."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from strands.approvals import send_answer, send_answer_async
from strands.hooks import BeforeAnswerEvent
from strands.types.exceptions import ReplayError, ResumeConflictError
from tests.approvals.bank import Branch


@pytest.mark.parametrize(
    "answer",
    [
        lambda question: question.approve(by="eve"),
        lambda question: question.approve(),
        lambda question: question.respond(True),
        lambda question: question.respond({"response": True}),
        lambda question: question.reject(by="eve"),
    ],
    ids=["stranger", "nameless", "bare", "wrapped", "rejection"],
)
def test_only_an_approver_may_answer(branch, answer):
    [asked] = branch.ask("one").interrupts
    with pytest.raises(PermissionError):
        branch.send(answer(asked))
    assert (branch.question.id, branch.paid) == (asked.id, [])
    assert [decision for decision, _ in branch.story()] == ["refused"]
    branch.approve("ana")
    assert branch.paid == [5]


def test_the_stored_rule_outlives_a_deploy_that_drops_it(branch):
    branch.ask("pair")
    branch.options = {"policies": [{}]}
    with pytest.raises(PermissionError):
        branch.approve("eve")
    assert branch.approve("ana").stop_reason == "interrupt"
    assert branch.paid == []


def test_a_quorum_needs_different_names(branch):
    [asked] = branch.ask("pair").interrupts
    for _ in range(2):
        [again] = branch.approve("ana").interrupts
        assert (again.id, again.approved_by, branch.paid) == (asked.id, ["ana"], [])
    assert [(item.status, item.to_dict()["approved_by"]) for item in branch.waiting()] == [("open", ["ana"])]
    assert branch.approve("bo").stop_reason == "end_turn"
    assert (branch.paid, branch.story()) == ([5], [("vote", "ana"), ("approve", "bo")])


def test_an_answer_cannot_bring_its_own_votes(branch):
    branch.ask("pair")
    answer = branch.question.approve(by="ana")
    answer["interruptResponse"]["response"]["approved_by"] = ["ana", "bo"]
    assert branch.send(answer).interrupts[0].approved_by == ["ana"]
    assert branch.paid == []


def test_an_answer_cannot_carry_another_name_than_its_senders(branch):
    branch.ask("one")
    [item] = branch.waiting()
    with pytest.raises(ValueError, match="one name"):
        send_answer(item, branch.open, item.interrupt.approve(by="ana"), by="eve")
    assert branch.paid == []


def test_an_answer_written_into_the_question_is_checked_too(branch):
    branch.ask("one")
    agent = branch.open()
    agent.pending_interrupts[0].response = True
    with pytest.raises(PermissionError):
        agent([])
    assert (branch.paid, [item.status for item in branch.waiting()]) == ([], ["open"])


def test_one_rejection_settles_a_quorum(branch):
    branch.ask("pair")
    branch.approve("ana")
    assert branch.send(branch.question.reject(by="bo")).stop_reason == "end_turn"
    assert (branch.paid, branch.waiting()) == ([], [])


def test_an_edit_voids_earlier_votes(branch):
    branch.ask("pair")
    branch.approve("ana")
    branch.approve("bo", input={"amount": 7})
    assert (branch.question.tool_use["input"], branch.question.approved_by, branch.paid) == ({"amount": 7}, ["bo"], [])
    branch.approve("ana")
    assert branch.paid == [7]


@pytest.mark.parametrize(("asked", "edited"), [(5, 500), (500, 5)])
def test_an_edit_has_to_meet_the_old_rule_and_the_new(branch, asked, edited):
    branch.ask("tiered", asked)
    branch.approve("ana", input={"amount": edited})
    branch.approve("ana")
    assert branch.paid == []
    branch.approve("bo")
    assert branch.paid == [edited]


def test_the_requester_may_not_approve(branch):
    branch.ask("others")
    assert branch.question.requested_by == "rex"
    with pytest.raises(PermissionError, match="made the request"):
        branch.approve("rex")
    branch.approve("ana")
    assert branch.paid == [5]


def test_a_call_with_no_requester_is_refused(branch):
    assert branch.ask("others", requested_by=None).stop_reason == "end_turn"
    assert branch.paid == []


def test_each_of_several_policies_has_to_be_met(branch):
    branch.ask("both")
    branch.approve("ana")
    assert branch.paid == []
    branch.approve("bo")
    assert branch.paid == [5]


def test_two_who_vote_at_the_same_moment_both_count(branch):
    branch.ask("pair")
    [item] = branch.waiting()
    both_have_loaded = threading.Barrier(2)

    def vote(name):
        agents = [branch.open()]
        both_have_loaded.wait()
        send_answer(item, lambda _: agents.pop() if agents else branch.open(), item.interrupt.approve(), by=name)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(vote, ["ana", "bo"]))
    assert branch.paid == [5]
    assert sorted(by for _, by in branch.story()) == ["ana", "bo"]


async def test_a_third_voter_is_told_who_settled_it(branch):
    branch.ask("pair")
    [item] = branch.waiting()
    votes = [send_answer_async(item, branch.open, item.interrupt.approve(), by=name) for name in ("ana", "bo", "cy")]
    [lost] = [each for each in await asyncio.gather(*votes, return_exceptions=True) if isinstance(each, Exception)]
    assert isinstance(lost, ResumeConflictError) and f"approve by {branch.story()[-1][1]}" in str(lost)
    assert branch.paid == [5]


def test_a_diverged_replay_needs_the_same_people(store):
    branch = Branch(store, 2)
    branch.ask("moody")
    with pytest.raises(ReplayError):
        branch.approve("ana")
    with pytest.raises(PermissionError):
        branch.send(branch.question.respond("same", by="eve"))
    branch.send(branch.question.respond("same", by="bo"))
    assert branch.paid == [5]


def test_a_hook_sees_each_answer_first_and_may_refuse_it(branch):
    seen = []

    def review(event: BeforeAnswerEvent):
        seen.append((event.question.tool_use["input"], event.by, branch.paid))
        event.cancel = event.by == "eve" and "Eve is on leave."

    branch.options = {"hooks": [review]}
    branch.ask("anyone")
    with pytest.raises(PermissionError, match="on leave"):
        branch.approve("eve")
    branch.approve("ana")
    assert seen == [({"amount": 5}, "eve", []), ({"amount": 5}, "ana", [])]
    assert (branch.paid, branch.story()) == ([5], [("refused", "eve"), ("approve", "ana")])


def test_a_remembered_tool_runs_unasked_until_it_is_revoked(branch):
    branch.ask("habit")
    branch.approve("ana", remember="tool")
    assert branch.ask("habit", 6).stop_reason == "end_turn"
    branch.open().revoke_approvals("pay", by="bo")
    assert branch.ask("habit", 7).stop_reason == "interrupt"
    assert (branch.paid, branch.story()) == ([5, 6], [("approve", "ana"), ("approve", "ana"), ("revoke", "bo")])


def test_a_remembered_input_covers_no_other(branch):
    branch.ask("habit")
    branch.approve("ana", remember="input")
    assert [branch.ask("habit", amount).stop_reason for amount in (5, 6)] == ["end_turn", "interrupt"]
    assert branch.paid == [5, 5]


@pytest.mark.parametrize(("second", "paid"), [(None, [5]), ("tool", [5, 6])])
def test_a_remembered_approval_has_to_meet_the_quorum(branch, second, paid):
    branch.ask("pairhabit")
    branch.approve("ana", remember="tool")
    branch.approve("bo", remember=second)
    branch.ask("pairhabit", 6)
    assert branch.paid == paid


def test_nothing_is_remembered_unless_the_policy_allows_it(branch):
    branch.ask("one")
    with pytest.raises(ValueError, match="allow_remember"):
        branch.approve("ana", remember="tool")
    assert branch.paid == []


def test_the_record_names_who_abandoned(branch):
    branch.ask("one")
    branch.open().abandon_interrupts(by="bo")
    assert branch.story() == [("abandon", "bo")]


def test_the_record_has_the_requester_and_the_input_that_ran(branch):
    branch.ask("one")
    branch.approve("ana", input={"amount": 7})
    [entry] = branch.log()
    assert (entry["requested_by"], entry["tool_use"]["input"], entry["ran_with"]) == (
        "rex",
        {"amount": 5},
        {"amount": 7},
    )
