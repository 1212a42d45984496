"""`ClaimSuite` catches the mistakes that the documented store with `write_if` could have been written with."""

import re
from pathlib import Path

import pytest

from strands.approvals import list_waiting
from strands.session import SnapshotSessionManager
from strands.testing import ClaimSuite
from tests.approvals.office import clerk

PAGE = (Path(__file__).parents[2] / "docs" / "durability.md").read_text("utf-8")
[SOURCE] = [block for block in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL) if "class TableStorage" in block]


def suite_for(path, right="", wrong=""):
    assert right in SOURCE
    names = {}
    exec(SOURCE.replace(right, wrong), names)

    class Suite(ClaimSuite):
        def connect(self):
            return names["TableStorage"](path / "items.db")

    return Suite()


def test_a_store_that_ignores_the_version_is_not_fenced(tmp_path):
    suite = suite_for(tmp_path, "AND version = ?", "AND ? IS NOT NULL")
    with pytest.raises(AssertionError, match="lost its claim overwrote"):
        suite.test_a_worker_that_has_lost_its_claim_cannot_write()


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("INSERT OR IGNORE", "INSERT OR REPLACE", "8 of 8 calls"),
        ("new = uuid.uuid4().hex", "new = 'same'", "8 of 8 calls"),
        ("? - written", "? + written", "has an age of"),
    ],
)
def test_a_faulty_conditional_write_is_caught(tmp_path, right, wrong, complaint):
    with pytest.raises(AssertionError, match=complaint):
        suite_for(tmp_path, right, wrong).test_conditional_writes_compare_and_write_in_one_step()


def test_its_questions_are_listed_and_opened(tmp_path):
    storage = suite_for(tmp_path).connect()

    def open_clerk(session_id):
        return clerk(session_id, session_manager=SnapshotSessionManager(session_id, storage=storage))

    open_clerk("one")("Go")
    [item] = list_waiting(storage).items
    assert item.open(open_clerk)([item.interrupt.reject()]).stop_reason == "end_turn"
    assert list_waiting(storage).items == []
