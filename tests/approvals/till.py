"""A till whose turns are durable. A session's id begins with its kind. As a program, this approves or runs a turn."""

import json
import os
import sys

from strands import Agent
from strands.approvals import RequireApproval
from strands.multiagent import GraphBuilder
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.testing import tool_call
from tests.approvals.bank import agent_at, pay, relay, storage_at


def till(session_id, store=None, hooks=()):
    """Only a payment of more than 100 needs approval."""
    store = store or os.environ["STRANDS_APPROVALS_STORE"]
    if session_id == "files":
        session = FileSessionManager(session_id, store, durable=True)
    else:
        session = SnapshotSessionManager(session_id, storage=storage_at(store), durable=True)
    if session_id == "graph":
        builder = GraphBuilder()
        builder.add_node(agent_at(0, "anyone", [pay]), "teller")
        builder.set_session_manager(session)
        builder.set_max_node_executions(5)
        return builder.build()
    if session_id == "caller":
        model = relay(lambda prompt: tool_call("teller", input=prompt))
        teller = till("callee", store).as_tool(preserve_context=True)
        return Agent(model, name="front", tools=[teller], session_manager=session, callback_handler=None)
    policy = RequireApproval("pay", when=lambda call: call["input"]["amount"] > 100)
    return agent_at(0, "anyone", [pay], hooks=[policy, *hooks], session_manager=session)


if __name__ == "__main__":
    top = till(*sys.argv[1:])
    top(
        [question.approve() for question in top.pending_interrupts] or "5",
        **json.loads(os.environ.get("TILL_OPTIONS", "{}")),
    )
