"""temporalio-strands-agents. Every `run.result()` also replays the whole history."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from strands.interrupt import Interrupt

EXAMPLE = Path(__file__).parents[2] / "examples" / "temporal_approval.py"


def model_calls(history):
    scheduled = (event.activity_task_scheduled_event_attributes for event in history.events)
    return sum(each.activity_type.name == "invoke_model" for each in scheduled)


@pytest.mark.parametrize("scenario", ["by_hand", "automatic", "as_tool", "policy"])
async def test_a_question_two_levels_down_outlives_its_worker(run, scenario):
    await run.start(scenario)
    [question] = await run.questions()
    assert question["path"] == ["top", "middle", "clerk"]
    assert run.lines("paid") == []

    await run.answer_on_another_worker({question["id"]: True})

    assert await run.result() == "paid A1"
    assert run.lines("paid") == ["A1"]
    assert model_calls(await run.handle.fetch_history()) == 6


async def test_a_rejection_runs_nothing(run):
    await run.start("policy")
    [question] = await run.questions()
    await run.answer_on_another_worker({question["id"]: False})
    assert "rejected" in await run.result()
    assert run.lines("paid") == []


async def test_a_replay_keeps_the_deadline_and_an_edited_input_is_what_runs(run):
    await run.start("policy")
    [question] = await run.questions()
    run.kill_worker()
    run.start_worker()
    assert await run.questions() == [question]

    edit = Interrupt(question["id"], "approval").approve(input={"order": "B2"})["interruptResponse"]["response"]
    await run.handle.signal("answer", {question["id"]: edit})
    await run.result()
    assert run.lines("paid") == ["B2"]


async def test_a_question_that_nobody_answers_expires_on_the_workflows_clock(run):
    await run.start("expiring")
    assert "expired" in await run.result()
    assert run.lines("paid") == []


async def test_idempotency_keys_differ_between_twins_and_survive_a_replay(run):
    await run.start("twins")
    keys = [question["reason"] for question in await run.questions()]
    assert len(set(keys)) == 2

    await run.answer_on_another_worker({})

    await run.result()
    assert sorted(run.lines("paid")) == sorted(["deposit", *keys])


async def test_idempotency_keys_differ_between_workflows(run):
    await run.start("twins")
    other = await run.client.start_workflow("Scenario", "twins", id=f"{run.queue}-2", task_queue=run.queue)
    keys = {question["reason"] for question in await run.questions()}
    run.handle = other
    assert len(keys | {question["reason"] for question in await run.questions()}) == 4


async def test_an_activity_may_raise_the_question(run):
    await run.start("activity_asks")
    [question] = await run.questions()
    assert question["reason"] == "A1"
    (run.folder / "unlocked").touch()
    await run.answer_on_another_worker({})
    assert await run.result() == "paid A1"
    assert run.lines("paid") == ["A1"]


@pytest.mark.parametrize("scenario", ["mcp", "late_import", "graph", "swarm"])
async def test_other_tools_and_gates(run, scenario):
    await run.start(scenario)
    await run.questions()
    assert run.lines("paid") == []
    await run.answer_on_another_worker({})
    assert "paid A1" in await run.result()
    assert run.lines("paid") == ["A1"]


async def test_a_sync_tool_is_refused_with_the_way_out(run):
    await run.start("sync_tool")
    assert "activity_as_tool" in await run.result()


@pytest.mark.filterwarnings("ignore:file_editor is deprecated")  # TemporalSandbox builds that tool.
async def test_the_shell_tool_runs_in_a_temporal_sandbox(run):
    await run.start("sandbox")
    assert "42" in await run.result()


async def test_structured_output(run):
    await run.start("structured")
    assert json.loads(await run.result()) == {"order": "A1"}


async def test_spans_are_made_inside_the_workflow(run):
    await run.start("as_tool", "traced")
    await run.questions()
    await run.handle.signal("answer", {})
    await run.result()
    assert {"invoke_agent top", "invoke_agent clerk", "chat", "execute_tool pay"} <= set(run.lines("spans"))


@pytest.mark.parametrize(("options", "payments"), [([], 1), (["--reject"], 0)])
def test_the_example(address, options, payments):
    command = [sys.executable, EXAMPLE, "--address", address, *options]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "support > billing > clerk asks" in output
    assert output.count("Paying 40") == payments
    assert output.endswith("replays without a determinism error\n")
