import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from strands.approvals import find_waiting, list_waiting, read_log
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.types.exceptions import ResumeConflictError, StorageError
from tests.approvals.office import clerk, effects, office, session_for

DATA = Path(__file__).parents[1] / "data"


def files_in(store):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in Path(store).rglob("*")}


def answer(counter, name, decide=lambda question: question.approve(by="ana")):
    item = find_waiting(counter.store, name)
    return item.open(lambda session_id: office(session_id, counter.store))([decide(item.interrupt)])


def test_it_lists_every_session_oldest_first_and_changes_nothing(counter, layout):
    counter.pause("two-z", expires_in=60)
    answer(counter, *counter.pause("one-done"))
    counter.pause("one-a b")
    before, counts = files_in(counter.store), []
    found = list_waiting(counter.store, progress=counts.append)
    read_log(counter.store)
    items = [item.to_dict() for item in found.items]
    assert [(each["session_id"], each["tool_use"]["input"]["amount"]) for each in items] == [
        ("two-z", 5),
        ("two-z", 900),
        ("one-a b", 5),
    ]
    assert (items[0]["path"], items[0]["status"], items[0]["is_approval"]) == (["office", "clerk"], "open", True)
    assert items[0]["expires_at"] == pytest.approx(items[0]["asked_at"] + 60, abs=30)
    assert len({each["id"] for each in items}) == 3 and Path(items[0]["location"]).is_file()
    assert (found.damaged, counts, files_in(counter.store)) == ([], [1, 2, 3], before)


def test_the_log_keeps_the_id_and_tells_what_came_of_it(counter, layout):
    first, second = counter.pause("two")
    answer(counter, first[:4].upper(), lambda question: question.approve({"amount": 3}, by="ana"))
    assert [item.id for item in counter.waiting()] == [second]
    answer(counter, second, lambda question: question.reject("Too much", by="bo"))
    told = [(each["id"], each["decision"], each["by"], each["outcome"]) for each in read_log(counter.store).items]
    assert told == [(first, "approve", "ana", "succeeded"), (second, "reject", "bo", "cancelled")]
    with pytest.raises(ResumeConflictError, match="approve by ana"):
        find_waiting(counter.store, first)
    assert effects() == [3]


def test_a_question_that_was_answered_since_the_listing_is_a_conflict(counter):
    [name] = counter.pause("again")
    [item] = counter.waiting()
    answer(counter, name)
    with pytest.raises(ResumeConflictError):
        item.open(lambda session_id: office(session_id, counter.store))


def test_an_id_does_not_pass_to_a_session_that_is_begun_again(counter):
    [old] = counter.pause("one")
    shutil.rmtree(Path(counter.store, "session"))
    assert counter.pause("one") != [old]
    with pytest.raises(LookupError, match="No question"):
        find_waiting(counter.store, old)


def test_a_short_id_has_to_be_unique_among_settled_questions_too(counter):
    counter.pause("one")
    source, by_start = Path(counter.store, "session", "one"), {}
    for number in range(100_000):  # About 300 of them give two ids that start alike.
        shutil.copytree(source, source.with_name(f"one-{number}"))
        [item] = counter.waiting(f"one-{number}")
        if by_start.setdefault(item.id[:4], item) is not item:
            break
    answer(counter, by_start[item.id[:4]].id)
    with pytest.raises(LookupError, match=item.id):
        find_waiting(counter.store, item.id[:4])
    with pytest.raises(LookupError, match="too short"):
        find_waiting(counter.store, "")


def _with_field(name, value):
    return lambda text: text.replace(f'"{name}": ', f'"{name}": {value}, "was": ')


DAMAGE = {
    "cut off": lambda text: text[:100],
    "empty": lambda text: "",
    "a list": lambda text: "[]",
    "newer": _with_field("version", 99),
    "no time": _with_field("asked_at", '"soon"'),
    "far time": _with_field("asked_at", "1e300"),
    "no names": _with_field("path", "[1]"),
    "no pause": _with_field("interrupt_state", 7),
}


@pytest.mark.parametrize("harm", DAMAGE)
def test_a_damaged_session_is_named_and_the_rest_listed(counter, layout, harm):
    counter.pause("one-bad")
    path = Path(counter.waiting()[0].location)
    path.write_text(DAMAGE[harm](path.read_text()))
    good = counter.pause("one-good")
    found = list_waiting(counter.store)
    assert [item.id for item in found.items] == good
    assert [(each.session_id, each.location) for each in found.damaged] == [("one-bad", str(path))]


def test_messages_with_no_agent_are_damage(counter, monkeypatch):
    monkeypatch.setenv("OFFICE_LAYOUT", "file")
    counter.pause("one")
    Path(counter.waiting()[0].location).unlink()
    assert "missing" in list_waiting(counter.store).damaged[0].problem


def test_a_child_with_its_own_session_is_listed_once_at_the_top(counter):
    options = {"clerk_session": lambda: session_for("inner", counter.store)}
    counter.pause("one", **options)
    [item] = counter.waiting()
    assert item.session_id == "one"
    item.open(lambda session_id: office(session_id, counter.store, **options))([item.interrupt.approve()])
    assert [entry["id"] for entry in read_log(counter.store).items] == [item.id]


def test_a_question_that_was_abandoned_at_the_top_is_not_listed_for_its_child(counter):
    options = {"clerk_session": lambda: session_for("inner", counter.store)}
    counter.pause("one", **options)
    office("one", counter.store, **options).abandon_interrupts()
    assert counter.waiting() == []


def test_a_storage_or_its_namespace_is_a_store(counter):
    storage = LocalFileStorage(counter.store).namespace("team")
    clerk("one", session_manager=SnapshotSessionManager("one", storage=storage))("Go")
    assert [item.session_id for item in list_waiting(storage).items] == ["one"]


def test_what_is_no_store_is_refused(tmp_path):
    with pytest.raises(StorageError, match="not a folder"):
        list_waiting(tmp_path / "typo")
    with pytest.raises(TypeError, match="A store is"):
        list_waiting(object())
    with pytest.raises(ValueError, match="id of a session"):
        list_waiting(tmp_path, session_id="../other")


@pytest.mark.parametrize("source", sorted((DATA / "upstream-sessions").iterdir()), ids=lambda path: path.name)
def test_pauses_that_upstream_stored(source):
    found = list_waiting(source / "store")
    expected = json.loads((source / "expect.json").read_text())["pending_ids"]
    assert [item.interrupt.id for item in found.items] == expected and not found.damaged
    assert {item.interrupt.tool_use["name"] for item in found.items} == {"refund"}


def test_the_command_does_not_load_with_the_package():
    check = "import sys, strands.approvals as a; a.RequireApproval; print([m for m in sys.modules if 'cli' in m])"
    loaded = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout
    assert "strands.cli" not in loaded
