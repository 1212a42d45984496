"""Stored samples of the errors and writes that a pause keeps. Run this file to write those of a new version."""

import shutil
import sys
from pathlib import Path

import pytest

from strands import tool
from strands.hooks import AfterToolCallEvent
from strands.multiagent import Swarm
from strands.testing import tool_call
from tests.pause.kit import agent, remove_locks, session_in, texts

SAMPLES = Path(__file__).parents[1] / "data" / "cascade-sessions"


def desk(store, folder, primary_says):
    """A fallback whose team, as a tool, writes a note and fails, and is asked about. Samples depend on every name."""

    @tool(context=True)
    def send(tool_context) -> str:
        tool_context.invocation_state["note"] = "written"
        raise TimeoutError("the bank is slow")

    def review(event: AfterToolCallEvent):
        event.interrupt("seen?")
        event.result["content"] = [{"text": f"{event.exception!r}, {event.invocation_state['note']}"}]

    def repeat(messages):
        return texts(messages)[0]

    @tool(cascade=True)
    def delegate() -> str:
        try:
            return str(agent("primary", primary_says)("go"))
        except ConnectionError as error:
            sender = agent("sender", tool_call("send"), repeat, tools=[send], hooks=[review])
            team = Swarm([sender]).as_tool(name="team")
            return f"{error}: {agent('fallback', tool_call('team', input='go'), repeat, tools=[team])('go')}"

    return agent("desk", tool_call("delegate"), tools=[delegate], session_manager=session_in(store, folder))


@pytest.mark.parametrize(
    "sample", sorted(SAMPLES.glob("*/*_errors")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_a_stored_pause_brings_back_its_errors_and_writes(sample, tmp_path):
    top = desk(sample.name.partition("_")[0], shutil.copytree(sample, tmp_path / "store"), "up again")
    top([top.pending_interrupts[0].respond("yes")])
    assert texts(top.messages) == ["down: sender: TimeoutError('the bank is slow'), written"]


if __name__ == "__main__":
    for layout in ("file", "snapshot"):
        desk(layout, SAMPLES / sys.argv[1] / f"{layout}_errors", ConnectionError("down"))("go")
    remove_locks(SAMPLES)
