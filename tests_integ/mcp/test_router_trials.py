"""Payments through `mcp_router`, in random trees of agents and in workers that die."""

import copy
import itertools
import multiprocessing
import os
import random
import shutil

import pytest

from strands import Agent
from strands.approvals import RequireApproval
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call
from strands.vended_tools.mcp_router import make_mcp_router
from tests.pause.kit import session_in
from tests.pause.trees import Builder, Call, answer_to_the_end, random_tree
from tests_integ.mcp.http_server import PAID

CONNECT = tool_call("mcp_router", command="connect", connection_id="c", server_name="bank")
KILLED = 9


def payment(number):
    return tool_call(
        "mcp_router", command="call_tool", connection_id="c", tool_name="by_policy", arguments={"n": number}
    )


@pytest.fixture
def effects(http_server):
    received = []

    def call(exchange):
        received.append(exchange.message["params"]["arguments"]["n"])
        exchange.reply(result=PAID)

    http_server.offer(
        {"name": "by_policy", "inputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}}}
    )
    http_server.handlers["tools/call"] = call
    return received


class RouterBuilder(Builder):
    """Makes each payment that the policy gates on the server, after a first turn that connects."""

    def __init__(self, effect, url):
        super().__init__(effect)
        self.url = url
        self.built = []

    def agent(self, node, *args, **options):
        if any(call.kind == "by_policy" for turn in node.turns for call in turn):
            node = copy.copy(node)
            node.turns = [[Call("connect", 0)], *node.turns]
        self.built.append(super().agent(node, *args, **options))
        return self.built[-1]

    def _request(self, call, node):
        if call.kind == "connect":
            return CONNECT
        return payment(call.number) if call.kind == "by_policy" else super()._request(call, node)

    def _payment(self, kind):
        return make_mcp_router(servers={"bank": {"url": self.url}}) if kind == "by_policy" else super()._payment(kind)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREES", "8"))))
def test_each_approved_payment_is_made_once_and_no_other(seed, tmp_path, http_server, effects):
    trees = map(random_tree, itertools.count(100 * seed))
    tree = next(tree for tree in trees if any(call.kind == "by_policy" for call in tree.payments()))
    builder = RouterBuilder(effects.append, http_server.url)

    def build():
        return builder.top(tree, session_manager=session_in(["file", "snapshot"][seed % 2], tmp_path))

    try:
        answer_to_the_end(build, tree, random.Random(seed), effects)
    finally:
        for agent in builder.built:
            agent.cleanup()


def resume(folder, url, last_write=None):
    """Go on with the clerk's session until it ends. With `last_write`, die after that many writes."""
    writes = itertools.count(1)

    class Storage(LocalFileStorage):
        async def write(self, *args, **kwargs):
            await super().write(*args, **kwargs)
            if next(writes) == last_write:
                os._exit(KILLED)

    agent = Agent(
        ScriptedModel([CONNECT, payment(1), "Done."]),
        tools=[make_mcp_router(servers={"bank": {"url": url}})],
        hooks=[RequireApproval("by_policy")],
        session_manager=SnapshotSessionManager("s", storage=Storage(str(folder))),
        callback_handler=None,
    )
    if not agent.messages:
        agent("Pay.")
    while agent.messages[-1]["content"] != [{"text": "Done."}] and last_write != 0:
        agent(
            [each.approve() if each.name == "approval" else each.respond("skip") for each in agent.pending_interrupts]
        )
    agent.cleanup()


def test_no_payment_is_repeated_whichever_write_is_the_last(tmp_path, http_server, effects):
    resume(tmp_path / "paused", http_server.url, last_write=0)
    assert effects == []
    processes = multiprocessing.get_context("spawn")
    for count in itertools.count(1):
        effects.clear()
        folder = shutil.copytree(tmp_path / "paused", tmp_path / str(count))
        worker = processes.Process(target=resume, args=(folder, http_server.url, count))
        worker.start()
        worker.join()
        if worker.exitcode != KILLED:
            break
        resume(folder, http_server.url)
        assert effects in ([], [1])
    assert count > 2
    assert (worker.exitcode, effects) == (0, [1])
