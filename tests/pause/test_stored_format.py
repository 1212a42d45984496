"""What a release has stored opens in every later one. Run this file to write samples of a new format version."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.testing import tool_call
from strands.types.exceptions import SessionException
from tests.pause.kit import World, agent, assert_valid, gate, pay, remove_locks, session_in, texts

SAMPLES = Path(__file__).parents[1] / "data" / "cascade-sessions"


def desk(store, folder, effect):
    """One finished child, a `once`, and a child with three gated payments. Samples depend on every name here."""

    @tool(context=True, cascade=True)
    def delegate(tool_context) -> str:
        tool_context.once("ticket", lambda: effect("ticket"))
        agent("scout", pay(0), tools=[payment])("look")
        payer = agent("payer", [pay(1), pay(2), pay(3)], tools=[payment])
        payer("go")
        return " / ".join(texts(payer.messages))

    payment = tool(name="pay")(lambda amount: effect(amount) or f"paid {amount}")
    policy = RequireApproval("pay", when=lambda call: call["input"]["amount"] > 0)
    return agent(
        "desk", tool_call("delegate"), tools=[delegate], hooks=[policy], session_manager=session_in(store, folder)
    )


def copy_of(sample, tmp_path):
    return sample.name.partition("_")[0], shutil.copytree(sample, tmp_path / "store")


@pytest.mark.parametrize(
    "sample", sorted(SAMPLES.glob("*/*_paused")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_a_stored_pause_resumes(sample, tmp_path):
    effects = []
    top = desk(*copy_of(sample, tmp_path), effects.append)
    second, third = top.pending_interrupts
    assert (second.path, second.tool_use["input"]) == (["desk", "payer"], {"amount": 2})
    top([second.approve(), third.reject("no")])
    assert (effects, texts(top.messages)) == ([2], ["paid 1 / paid 2 / no"])
    assert [record["by"] for record in top.take_snapshot(preset="session").data["cascade"]["log"]] == [
        "ana",
        None,
        None,
    ]


@pytest.mark.parametrize(
    "sample", sorted(SAMPLES.glob("*/*_killed")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_a_stored_resume_continues(sample, tmp_path):
    effects = []
    top = desk(*copy_of(sample, tmp_path), effects.append)
    unknown, third = top([]).interrupts
    top([unknown.respond("found it"), third.approve()])
    assert (effects, texts(top.messages)) == ([3], ["paid 1 / found it / paid 3"])
    assert_valid(top.messages)


@pytest.mark.parametrize(
    "sample", sorted(SAMPLES.glob("1/*_paused")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"version": 1, "rev', '"version": 99, "rev'),
        ('"version": 1, "iss', '"version": 99, "iss'),
        ('"scopes"', '"gone"'),
    ],
)
def test_a_newer_or_damaged_pause_is_named_and_left_alone(sample, tmp_path, old, new):
    store, folder = copy_of(sample, tmp_path)
    [record] = [path for path in folder.rglob("*.json") if old in path.read_text()]
    record.write_text(changed := record.read_text().replace(old, new))
    with pytest.raises(SessionException, match=re.escape(record.name)):
        desk(store, folder, print)
    assert record.read_text() == changed


def test_a_plain_pause_has_the_shape_that_upstream_reads(tmp_path):
    world = World("file", tmp_path)
    [question] = world.clerk([pay(1), tool_call("unknown")], hooks=[gate]).interrupts
    [record] = tmp_path.rglob("agent.json")
    pause = json.loads(record.read_text())["_internal_state"]["interrupt_state"]
    assert question.id == "v1:before_tool_call:call_0_0:5cf56bed-067e-5438-a1ef-dbfa3405e45d"
    assert pause["interrupts"] == {question.id: question.to_dict()}
    assert pause["pending_tool_execution"] == {
        "assistant_message": world.top.messages[-1],
        "completed_tool_results": [
            {"toolUseId": "call_0_1", "status": "error", "content": [{"text": "Unknown tool: unknown"}]}
        ],
    }


def test_a_pause_from_before_pending_tool_execution_resumes(tmp_path):
    world = World("file", tmp_path)
    [question] = world.clerk([tool_call("unknown"), pay(1)], hooks=[gate]).interrupts
    [record] = tmp_path.rglob("agent.json")
    stored = json.loads(record.read_text())
    pause = stored["_internal_state"]["interrupt_state"]
    batch = pause.pop("pending_tool_execution")
    pause["context"] = {"tool_use_message": batch["assistant_message"], "tool_results": batch["completed_tool_results"]}
    record.write_text(json.dumps({**stored, "_internal_state": {"interrupt_state": pause}}))
    world([question.respond("yes")])
    assert texts(world.seen) == ["Unknown tool: unknown", "paid 1"]


def write_samples(version):
    for store in ("file", "snapshot"):
        paused, killed = (SAMPLES / version / f"{store}_{name}" for name in ("paused", "killed"))
        top = desk(store, paused, lambda effect: None)
        first, second, _ = top("go").interrupts
        top([first.approve(by="ana")])
        shutil.copytree(paused, killed)
        if os.fork() == 0:
            desk(store, killed, lambda effect: os._exit(0))([second.approve()])
        os.wait()
    remove_locks(SAMPLES)


if __name__ == "__main__":
    write_samples(sys.argv[1])
