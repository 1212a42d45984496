"""Paused sessions that strands-agents 1.70.0 wrote. The folder's name gives the layout and the depth of the pause."""

import json
import re
import shutil
from pathlib import Path

import pytest

from strands import Agent
from tests.session.clerk import assert_valid, clerk, file_session, model, snapshot_session, yes

SESSIONS = sorted(path.parent for path in (Path(__file__).parents[1] / "data/upstream-sessions").glob("*/expect.json"))


def tree(session, depth, effects):
    agent = clerk(None if depth else session, effects)
    for level in reversed(range(depth)):
        own = None if level else session
        agent = Agent(
            model(), name=f"level{level}", tools=[agent.as_tool()], session_manager=own, callback_handler=None
        )
    return agent


@pytest.mark.parametrize("source", SESSIONS, ids=lambda path: path.name)
def test_it_resumes_and_runs_only_what_was_waiting(source, tmp_path):
    expected = json.loads((source / "expect.json").read_text())
    store = shutil.copytree(source / "store", tmp_path / "store")
    session_in = file_session if source.name.startswith("file") else snapshot_session
    depth, effects = int(re.search(r"depth(\d)", source.name)[1]), []

    agent = tree(session_in(store), depth, effects)
    assert [question.id for question in agent.pending_interrupts] == expected["pending_ids"]
    assert agent(yes(*expected["pending_ids"])).stop_reason == "end_turn"
    assert effects == expected["expect_on_resume"]

    reopened = tree(session_in(store), depth, effects)
    assert (reopened.pending_interrupts, reopened.messages) == ([], agent.messages)
    assert_valid(reopened.messages)
