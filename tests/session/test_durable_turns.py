"""With `durable=True`, every turn is claimed and recorded as a resume is."""

import shutil
import threading

import pytest

from strands import tool
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import tool_call
from strands.types.exceptions import ResumeConflictError
from tests.pause.kit import agent, answer, assert_valid, pay, texts

pytestmark = pytest.mark.parametrize("layout", ["file", "snapshot"])


def worker(layout, folder, effect):
    if layout == "file":
        session = FileSessionManager("s", str(folder), durable=True)
    else:
        session = SnapshotSessionManager("s", storage=LocalFileStorage(str(folder)), durable=True)
    payment = tool(name="pay")(lambda amount: effect(amount) or f"paid {amount}")
    child = agent("child", pay(2), tools=[payment]).as_tool()
    return agent("top", pay(1), tool_call("child", input="go"), tools=[payment, child], session_manager=session)


def as_if_killed_in(layout, tmp_path, amount):
    """Give a copy of the store as it was while that payment ran."""

    def copy_store(paying):
        if paying == amount:
            shutil.copytree(tmp_path / "store", tmp_path / "copy")

    worker(layout, tmp_path / "store", copy_store)("go")
    return tmp_path / "copy"


def test_a_second_message_at_the_same_time_runs_nothing(layout, tmp_path):
    def meanwhile(amount):
        thread = threading.Thread(target=second_message)
        thread.start()
        thread.join()

    def second_message():
        with pytest.raises(ResumeConflictError, match="Nothing ran") as caught:
            worker(layout, tmp_path, paid.append)("Me too.")
        held.append(caught.value.held)

    paid, held = [], []
    worker(layout, tmp_path, meanwhile)("go")
    assert (paid, held) == ([], [True, True])


def test_a_worker_that_has_missed_a_turn_does_not_overwrite_it(layout, tmp_path):
    paid = []
    late = worker(layout, tmp_path, paid.append)
    worker(layout, tmp_path, paid.append)("go")
    with pytest.raises(ResumeConflictError):
        late("Me too.")
    fresh = worker(layout, tmp_path, paid.append)
    assert (fresh("One more.").stop_reason, paid) == ("end_turn", [1, 2])


def test_after_a_kill_no_prompt_continues_the_turn(layout, tmp_path):
    folder, paid = as_if_killed_in(layout, tmp_path, 2), []
    unknown = worker(layout, folder, paid.append)()
    assert [(each.name, each.path) for each in unknown.interrupts] == [("outcome_unknown", ["top", "child"])]
    top = worker(layout, folder, paid.append)
    assert (top(answer(unknown, "it went out")).stop_reason, paid) == ("end_turn", [])
    assert texts(top.messages) == ["paid 1", "child is done"]


def test_after_a_kill_a_new_prompt_keeps_what_had_finished(layout, tmp_path):
    folder, paid = as_if_killed_in(layout, tmp_path, 2), []
    top = worker(layout, folder, paid.append)
    top("Hello?")
    first, second = texts(top.messages)
    assert (paid, first) == ([], "paid 1") and "outcome is unknown" in second
    assert_valid(top.messages)
