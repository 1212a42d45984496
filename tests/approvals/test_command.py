"""`strands-approvals`, always as a process."""

import getpass
import json
import os
import shutil
import time
from pathlib import Path

import pytest

from strands.approvals import read_log
from tests.approvals.office import HOSTILE, effects
from tests.examples.processes import COMMAND, DESK, finish, run

pytestmark = pytest.mark.slow

DONE, ERROR, USAGE, PAUSED, CONFLICT = range(5)


def story(counter):
    return [(each["decision"], each["by"], each["outcome"]) for each in read_log(counter.store).items]


def test_each_answer_moves_only_its_own_question(counter, layout):
    small, large = counter.pause("two")
    bystander = counter.pause("two-more")
    first = counter.run("approve", small[:6], "--input", '{"amount": 3}')
    assert (first.returncode, effects()) == (PAUSED, [3]) and large in first.stdout
    assert counter.run("reject", large, "--message", "Too much", "--by", "bo").returncode == DONE
    assert counter.run("approve", large).returncode == CONFLICT
    assert story(counter) == [("approve", getpass.getuser(), "succeeded"), ("reject", "bo", "cancelled")]
    assert "Too much" in counter.run("show", large).stdout
    assert ([item.id for item in counter.waiting()], effects()) == (bystander, [3])


def test_the_refund_desk_is_a_factory(tmp_path):
    run(DESK, "--session", tmp_path)
    env = {"STRANDS_APPROVALS_STORE": str(tmp_path), "STRANDS_APPROVALS_AGENT": f"{DESK}:open_desk"}
    listed = run(*COMMAND, "list", env=env).stdout
    assert "desk > billing" in listed and "2 waiting" in listed
    assert "| Ran: refund of 40.00" in run(*COMMAND, "approve", listed[:12], env=env).stderr


@pytest.mark.parametrize(
    ("arguments", "factory", "complaint"),
    [
        (["approve", "--input", "{"], "office", "not JSON"),
        (["approve", "--input", "null"], "office", "JSON object"),
        (["approve", "--input", '{"amount": NaN}'], "office", "no NaN"),
        (["approve", "--input", '{"amount": "ten"}'], "office", "at amount"),
        (["answer", "yes"], "office", "asks for approval"),
        (["continue"], "office", "no answer yet"),
        (["approve", "--session", "other"], "office", "No question"),
        (["approve"], "elsewhere", "does not hold"),
        (["approve"], "strict", "Ask your manager"),
        (["approve"], "toolless", "lacks the paused tool delegate"),
        (["approve"], "another_id", "belongs to agent 'default'"),
        (["approve"], "nothing", "has to return"),
        (["approve"], "absent", "no such function"),
    ],
)
def test_a_mistake_is_explained_and_leaves_the_question_open(counter, arguments, factory, complaint):
    [name] = counter.pause("one")
    done = counter.run(arguments[0], name, *arguments[1:], factory=factory)
    assert done.returncode == ERROR and complaint in done.stderr
    assert ([(item.id, item.status) for item in counter.waiting()], effects()) == ([(name, "open")], [])


def test_a_missing_option_is_a_wrong_command_line(tmp_path):
    assert run(*COMMAND, "list").returncode == run(*COMMAND, "review", "--store", tmp_path).returncode == USAGE


def test_a_copy_of_the_store_is_refused_before_anything_runs(counter, layout):
    [name] = counter.pause("one")
    shutil.copytree(counter.store, counter.store + "-other", copy_function=os.link)
    done = counter.run("approve", name, factory="elsewhere")
    assert (done.returncode, effects()) == (ERROR, []) and "is a copy of" in done.stderr


def test_another_name_for_the_store_is_no_copy(counter, layout):
    os.symlink(counter.store, counter.store + "-other")
    assert (counter.run("approve", *counter.pause("one"), factory="elsewhere").returncode, effects()) == (DONE, [5])


def test_a_factory_may_give_all_agents_of_a_session(counter):
    assert counter.run("approve", *counter.pause("one"), factory="both").returncode == DONE


def test_a_question_that_is_no_approval_takes_a_value(counter):
    [name] = counter.pause("form")
    assert "seats" in counter.json("show", name)["schema"]["properties"]
    assert f"answer {name} VALUE" in counter.run("approve", name).stderr
    assert "at seats" in counter.run("answer", name, '{"seats": "many"}').stderr
    assert counter.run("answer", name, '{"seats": 2}', "--by", "ana").returncode == DONE
    assert (effects(), story(counter)) == ([2], [("answer", "ana", "succeeded")])


def test_an_expired_question_cannot_be_approved(counter):
    [name] = counter.pause("one", expires_in=0)
    assert "expired" in counter.run("list").stdout and story(counter) == [("expire", None, None)]
    assert counter.run("approve", name).returncode == ERROR
    assert counter.run("continue", name).returncode == DONE
    assert (story(counter), counter.waiting(), effects()) == ([("expire", None, "cancelled")], [], [])


def test_abandon_gives_up_the_whole_pause(counter, layout):
    first, _ = counter.pause("two")
    assert counter.run("abandon", first, "--by", "ana").returncode == DONE
    assert story(counter) == [("abandon", "ana", "abandoned")] * 2
    assert (counter.waiting(), effects()) == ([], [])


@pytest.mark.parametrize(
    ("layout", "mishap"),
    [("file", "die in model"), ("snapshot", "die in top model"), ("file", "fail in top model")],
    indirect=["layout"],
)
def test_a_resume_that_was_cut_short_is_listed_and_continued(counter, layout, mishap):
    [name] = counter.pause("one")
    assert counter.run("approve", name, mishap=mishap).returncode in (ERROR, 9)
    assert [(item.id, item.status) for item in counter.waiting()] == [(name, "unfinished")]
    assert counter.run("reject", name).returncode == CONFLICT
    assert counter.run("continue", name).returncode == DONE
    assert (counter.waiting(), effects()) == ([], [5])


@pytest.mark.parametrize(("reply", "paid"), [("skip", [5]), ("retry", [5, 5])])
def test_a_call_that_died_in_flight_is_asked_about(counter, reply, paid):
    [name] = counter.pause("one")
    counter.run("approve", name, mishap="die in tool")
    again = counter.run("continue", name)
    assert (again.returncode, effects()) == (PAUSED, [5]) and "outcome_unknown" in again.stdout
    assert counter.run("answer", counter.waiting()[0].id, reply).returncode == DONE
    assert effects() == paid


def test_a_running_resume_keeps_other_operators_out(counter):
    small, large = counter.pause("two")
    first = counter.start("approve", small, mishap="hang in tool")
    while not effects() and first.poll() is None:
        time.sleep(0.01)
    rivals = [
        counter.start(*line) for line in (["approve", small], ["continue", small], ["approve", large, "--wait", "0.2"])
    ]
    codes = [finish(rival).returncode for rival in rivals]
    Path(os.environ["OFFICE_EFFECTS"] + ".go").touch()
    assert (codes, finish(first).returncode, effects()) == ([CONFLICT] * 3, PAUSED, [5])


def test_operators_who_approve_at_once_cause_one_effect(counter, layout):
    [name] = counter.pause("one")
    rivals = [counter.start("approve", name) for _ in range(3)]
    assert sorted(finish(rival).returncode for rival in rivals) == [DONE, CONFLICT, CONFLICT]
    assert effects() == [5]


def test_damage_is_named_beside_the_rest(counter):
    counter.pause("one-bad")
    Path(counter.waiting()[0].location).write_text("{")
    [good] = counter.pause("one-good")
    done = counter.run("list")
    assert done.returncode == ERROR and good in done.stdout and "one-bad is damaged" in done.stderr
    assert counter.run("approve", good).returncode == DONE


def assert_plain(shown):
    assert not set(shown) & set(HOSTILE) - set("\n[2J]0;title31mgnp.exe[bold]é")


def test_no_text_reaches_the_terminal_raw_and_none_is_cut(counter):
    [name] = counter.pause("hostile-\x1b[31m")
    for arguments in (["list"], ["show", name], ["approve", name, "--by", HOSTILE], ["log"], ["log", "--json"]):
        done = counter.run(*arguments)
        assert_plain(done.stdout + done.stderr)
        assert r"\u202e" in done.stdout and "x" * 5000 + "END" in done.stdout
        assert all(line.startswith("| ") for line in done.stderr.splitlines())
    assert_plain(counter.run("approve", *counter.pause("hostile"), mishap="fail in top model").stderr)


def test_review_walks_through_old_and_new_questions(counter):
    counter.pause("again")
    _, skipped = counter.pause("two")
    counter.pause("form")
    counter.pause("hostile", expires_in=0)
    again, two = ["", "e", '{"amont": 1}', "edit", '{"amount": 1}', "a"], ["r", "No", "s"]
    code, shown = counter.review(*again, *two, "v", '{"seats": 2}', "c")
    assert_plain(shown.replace("\r", ""))
    assert (code, effects(), [item.id for item in counter.waiting()]) == (PAUSED, [1, 6, 2], [skipped])
    assert "amont" in shown and "1 still waiting" in shown


def test_padded_text_cannot_pose_as_a_question_or_push_one_out_of_sight(counter):
    [name] = counter.pause("padded")
    rows = counter.review("q", size=(24, 80))[1].strip().splitlines()
    end = next(number for number, row in enumerate(rows) if row.startswith("Scroll up"))
    assert rows[end] == f"Scroll up: the first {end - 22} rows of {name} are off the screen."
    assert all(row.startswith("        : ") and len(row) + row.count("界") <= 80 for row in rows[4:end])
    assert json.loads("".join(row[10:] for row in rows[3:end])) == counter.waiting()[0].interrupt.tool_use["input"]


def test_review_takes_no_answer_that_was_typed_ahead(counter):
    counter.pause("two")
    assert (counter.review("a\na", "q")[0], effects()) == (PAUSED, [5])
    assert "needs a terminal" in counter.run("review").stderr
