"""Pauses that 1.70.0 stored inside its subagent, graph and swarm tools, after paying 1 and before paying 2."""

import shutil
from pathlib import Path

import pytest

from strands import Agent, ToolContext, tool, vended_tools
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from tests_integ.vended_tools.delegating import last_result, model_for

SAMPLES = Path(__file__).parents[1] / "data" / "upstream-built-agents"


@pytest.mark.parametrize("kind", ["subagent", "graph", "swarm"])
def test_the_pause_resumes_and_nothing_is_repeated(tmp_path, kind):
    paid = []

    @tool(context=True)
    def pay(amount: int, tool_context: ToolContext) -> str:
        """Pay."""
        paid.append((amount, tool_context.interrupt("sure?")))
        return f"paid {amount}"

    folder = tmp_path / "session/s/scopes/agent/default/snapshots"
    folder.mkdir(parents=True)
    shutil.copy(SAMPLES / f"{kind}.json", folder / "snapshot_latest.json")
    agent = Agent(
        model_for(kind, "unused", "unused"),
        tools=[getattr(vended_tools, kind), pay],
        session_manager=SnapshotSessionManager("s", storage=LocalFileStorage(str(tmp_path))),
        callback_handler=None,
    )
    [question] = agent.pending_interrupts
    assert agent([question.respond("yes")]).stop_reason == "end_turn"
    assert paid == [(2, "yes")]
    assert "paid 1; paid 2" in last_result(agent)["content"][0]["text"]
