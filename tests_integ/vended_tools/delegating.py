"""Scripts for agents that delegate. As a program, it is one worker: FOLDER KIND [write:N | tool:N].

The worker starts the job or answers what is open. It dies after its Nth write, or in the middle of paying N.
"""

import json
import os
import sys
from pathlib import Path

from strands import Agent, tool, vended_tools
from strands.approvals import RequireApproval
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call

KINDS = ["subagent", "graph", "swarm", "programmatic_tool_caller"]
KILLED = 9

_WORKER = {"name": "worker", "instructions": "worker"}
_REQUESTS = {
    "subagent": {"task": "Do.", "instructions": "worker"},
    "swarm": {"task": "Do.", "agents": [_WORKER]},
    "graph": {
        "task": "Do.",
        "nodes": [{"name": "idler", "instructions": "idler"}, _WORKER],
        "edges": [{"from_node": "idler", "to_node": "worker"}],
    },
}


class RoleModel(ScriptedModel):
    """Has a script for each system prompt, since built agents share their parent's model."""

    def __init__(self, scripts):
        super().__init__([], context_window_limit=100_000)
        self._models = {prompt: ScriptedModel(turns) for prompt, turns in scripts.items()}

    async def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        self.requests.append({"messages": messages, "tool_specs": tool_specs})
        async for chunk in self._models[system_prompt].stream(messages):
            yield chunk


def results_in(messages):
    return [block["toolResult"] for message in messages for block in message["content"] if "toolResult" in block]


def last_result(agent):
    return results_in(agent.messages)[-1]


def model_for(kind, *turns):
    """The top agent calls the tool once. The worker that it builds takes the turns, and reports their results."""

    def report(messages):
        return "; ".join(result["content"][0]["text"] for result in results_in(messages))

    top = [tool_call(kind, **_REQUESTS[kind]), "Done."]
    return RoleModel({None: top, "worker": [*turns, report], "idler": ["Nothing to do."]})


def main(folder, kind, death=""):
    writes = 0

    class Storage(LocalFileStorage):
        async def write(self, *args, **kwargs):
            nonlocal writes
            await super().write(*args, **kwargs)
            writes += 1
            if death == f"write:{writes}":
                os._exit(KILLED)

    @tool
    def pay(amount: int) -> str:
        """Pay."""
        with open(folder / "book", "a") as book:
            print(amount, file=book)
        if death == f"tool:{amount}":
            os._exit(KILLED)
        return f"paid {amount}"

    if kind == "programmatic_tool_caller":
        model = ScriptedModel([tool_call(kind, code="for n in (1, 2, 3):\n  print(await pay(amount=n))"), "Done."])
    else:
        model = model_for(kind, *(tool_call("pay", amount=amount) for amount in (1, 2, 3)))
    agent = Agent(
        model,
        tools=[getattr(vended_tools, kind), pay],
        hooks=[RequireApproval("pay", when=lambda call: call["input"]["amount"] == 2)],
        session_manager=SnapshotSessionManager("s", storage=Storage(str(folder / "store"))),
        callback_handler=None,
    )
    sent = folder / "answers"
    if questions := agent.pending_interrupts:
        sent.write_text(json.dumps([q.approve() if q.name == "approval" else q.respond("skip") for q in questions]))
    if not (agent.messages and agent.messages[-1]["content"] == [{"text": "Done."}]):
        agent(json.loads(sent.read_text()) if sent.exists() else "Go.")
    state = [question.name for question in agent.pending_interrupts] or last_result(agent)["status"]
    (folder / "state").write_text(json.dumps(state))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
