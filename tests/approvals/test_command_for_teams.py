"""`strands-approvals` with rules, votes and the questions that a doubt raises."""

import json

import pytest

from tests.approvals.bank import Branch
from tests.examples.processes import COMMAND, ROOT, finish, start

pytestmark = pytest.mark.slow

DONE, ERROR, USAGE, PAUSED, CONFLICT = range(5)


def begin(branch, *arguments, factory="bank", **env):
    line = [*COMMAND, "--store", branch.store, "--agent", f"tests.approvals.bank:{factory}", *arguments]
    return start(*line, cwd=ROOT, env=env)


def command(branch, *arguments, **options):
    done = finish(begin(branch, *arguments, **options))
    assert "Traceback" not in done.stderr
    return done


def open_id(branch):
    [name] = [item.id for item in branch.waiting() if item.status == "open"]
    return name


@pytest.fixture
def nested(store):
    return Branch(store, 2)


def test_the_command_keeps_to_the_stored_rule_and_shows_it(nested):
    nested.ask("pair")
    name = open_id(nested)
    refused = command(nested, "approve", name, "--by", "eve")
    assert refused.returncode == ERROR and "not among its approvers" in refused.stderr
    assert f"{name} is still open" in refused.stderr
    vote = command(nested, "approve", name, "--by", "ana")
    assert (vote.returncode, nested.paid) == (PAUSED, [])
    for row in ("for     rex", 'default {"currency": "EUR"}', 'needs   2 of ["ana", "bo", "cy"]', "vote    ana"):
        assert row in vote.stdout
    edit = command(nested, "approve", name, "--by", "bo", "--input", '{"amount": 7}')
    assert edit.returncode == PAUSED and "again   An approver has edited" in edit.stdout
    assert command(nested, "approve", open_id(nested), "--by", "cy").returncode == DONE
    log = command(nested, "log").stdout
    assert "refused an answer by eve" in log and "vote by ana" in log and 'votes   ["bo", "cy"]' in log
    assert nested.paid == [7]


def test_two_processes_that_vote_at_once_cause_one_effect(nested):
    nested.ask("pair")
    name = open_id(nested)
    voters = [begin(nested, "approve", name, "--by", by) for by in ("ana", "bo")]
    assert {finish(voter).returncode for voter in voters} <= {DONE, PAUSED}
    assert (nested.paid, sorted(by for _, by in nested.story())) == ([5], ["ana", "bo"])


def test_the_command_shows_what_will_run_again(nested):
    nested.ask("careless")
    assert "reruns  An answer runs the code of delegate" in command(nested, "list").stdout


def test_the_command_remembers_an_approval(nested):
    nested.ask("habit")
    assert command(nested, "approve", open_id(nested), "--by", "ana", "--remember", "tool").returncode == DONE
    nested.ask("habit", 6)
    assert nested.paid == [5, 6]


@pytest.mark.parametrize(("reply", "paid"), [(["answer", "same"], [5]), (["reject"], [])])
def test_the_advice_after_a_diverged_replay_works(nested, reply, paid):
    nested.ask("moody")
    failed = command(nested, "approve", open_id(nested), "--by", "ana")
    name = open_id(nested)
    assert failed.returncode == ERROR and f"`answer {name} same`" in failed.stdout
    assert command(nested, reply[0], name, *reply[1:], "--by", "bo").returncode == DONE
    assert (nested.paid, nested.waiting()) == (paid, [])


@pytest.mark.parametrize(("verb", "factory", "paid"), [("approve", "bank", [5]), ("reject", "without_pay", [])])
def test_no_approval_is_spent_on_a_tool_that_is_gone(branch, verb, factory, paid):
    branch.options = {"strict": False}
    branch.ask("anyone")
    first = command(branch, "approve", open_id(branch), factory="without_pay")
    assert "lacks the paused tool pay" in first.stderr or "'pay' is gone" in first.stdout
    assert command(branch, verb, open_id(branch), factory=factory).returncode == DONE
    assert branch.paid == paid


def test_an_unknown_outcome_needs_the_same_people(branch, caplog):
    branch.ask("pair")
    name = open_id(branch)
    branch.approve("ana")
    command(branch, "approve", name, "--by", "bo", OFFICE_MISHAP="die in tool", BANK_LEASE="0.3")
    asked = command(branch, "continue", name)
    name = open_id(branch)
    assert f"`answer {name} retry`" in asked.stdout
    with pytest.raises(PermissionError):
        branch.send(branch.question.respond("retry", by="eve"))
    assert command(branch, "answer", name, "retry", "--by", "ana").returncode == PAUSED
    branch.send(branch.question.respond("skip", by="bo"))
    assert "differs from the earlier votes" in caplog.text
    branch.send(branch.question.respond("retry", by="ana"))
    assert branch.paid == [5]
    branch.send(branch.question.respond("retry", by="cy"))
    assert branch.paid == [5, 5]


def test_a_listing_takes_a_status_a_limit_and_a_time(nested):
    for kind in ("lapsed", "anyone", "one"):
        nested.ask(kind)

    def sessions(*arguments):
        return [item["session_id"] for item in json.loads(command(nested, *arguments, "--json").stdout)["items"]]

    assert sessions("list", "--status", "open", "--limit", "1", "--since", "2020-01-01T00:00Z") == ["2-anyone"]
    assert sessions("log", "--since", "2999-01-01") == []


@pytest.mark.parametrize(
    "arguments",
    [["list", "--store", "postgresql:/ana:hunter2@db/desk"], ["list", "postgresql://ana:hunter2@db/desk"]],
    ids=["mistyped", "misplaced"],
)
def test_no_password_is_shown(arguments):
    done = finish(start(*COMMAND, *arguments))
    assert done.returncode != DONE and "@db/desk" in done.stderr and "hunter2" not in done.stderr
