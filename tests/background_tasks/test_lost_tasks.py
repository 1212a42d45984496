"""Tasks whose process dies, or that another worker finds while they run."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from strands import Agent, tool
from strands.approvals import list_waiting
from strands.testing import tool_call
from strands.types.exceptions import ResumeConflictError
from tests.background_tasks.office import (
    Office,
    deliveries,
    model_that_calls,
    outcomes,
    session_in,
    tracked,
    wait_until,
)

PAY = tool_call("pay", amount=5)
CLERK = tool_call("clerk", input="Pay.")

DIES_WHILE_PAYING = """
import os, sys
from strands.testing import tool_call
from tests.background_tasks.office import Office

class Fatal(list):
    def append(self, amount):
        os._exit(9)

office = Office(sys.argv[1], sys.argv[2])
office.paid = Fatal()
office.open(tool_call("clerk", input="Pay.") if sys.argv[3] == "clerk" else tool_call("pay", amount=5), gated=["pay"])
office.answer(True)
"""


@pytest.mark.parametrize("call", [PAY, CLERK], ids=["pay", "clerk"])
def test_one_yes_does_not_pay_again_after_the_process_dies(stored_office, call):
    office = stored_office
    (question,) = office.open(call, gated=["pay"])("Go.").interrupts
    command = [sys.executable, "-c", DIES_WHILE_PAYING, office.store, office.folder, call["toolUse"]["name"]]
    assert subprocess.run(command, cwd=Path(__file__).parents[2], check=False).returncode == 9
    assert [each.status for each in list_waiting(str(office.folder)).items] == ["unfinished"]

    (unknown,) = office.restart()([question.approve()]).interrupts
    assert (unknown.name, unknown.reason["tool"], office.paid) == ("outcome_unknown", "pay", [])
    assert office.restart()([unknown.respond("It was paid.")]).stop_reason == "end_turn"
    assert (office.paid, [each["status"] for each in deliveries(office.agent)]) == ([], ["completed"])


def copy_while_paying(office, target, call):
    """Give an office on a copy of the store, which is what a process that died at that moment leaves."""
    with office.payments_held():
        office.open(call, wait_for_completion=False)("Go.")
        assert office.started.wait(20)
        shutil.copytree(office.folder, target)
    office.wait_until_free()
    survivor = Office(office.store, target)
    survivor.open(call)
    return survivor


@pytest.mark.parametrize(
    ("response", "paid", "status"), [("retry", [5], "completed"), ("skip", [], "failed"), ("paid 5", [], "completed")]
)
def test_a_person_decides_about_a_lost_task(stored_office, tmp_path_factory, response, paid, status):
    office = copy_while_paying(stored_office, tmp_path_factory.mktemp("copy") / "store", PAY)
    (question,) = office.agent("Any news?").interrupts
    assert (question.name, question.reason["input"], office.paid) == ("outcome_unknown", {"amount": 5}, [])
    assert [each.interrupt.id for each in list_waiting(str(office.folder)).items] == [question.id]

    office.answer(response)
    assert (office.paid, [each["status"] for each in deliveries(office.agent)]) == (paid, [status])


def test_a_lost_sub_agent_is_not_run_again_unasked(stored_office, tmp_path_factory):
    office = copy_while_paying(stored_office, tmp_path_factory.mktemp("copy") / "store", CLERK)
    (question,) = office.agent("Any news?").interrupts
    assert (question.name, question.reason["tool"], office.paid) == ("outcome_unknown", "clerk", [])


def test_a_result_is_stored_when_its_task_ends(stored_office):
    office = stored_office
    with office.payments_held():
        office.open(PAY, wait_for_completion=False)("Go.")
    office.wait_until_free()
    assert [task["status"] for task in tracked(office.restart())] == ["completed"]
    office.agent("Any news?")
    assert (office.paid, outcomes(office.restart())) == ([5], [("completed", "paid 5")])


def test_another_worker_never_takes_a_running_task_for_lost(stored_office):
    office = stored_office
    with office.payments_held():
        office.open(PAY, wait_for_completion=False)("Go.")
        other = office.build()
        with pytest.raises(ResumeConflictError):
            other("Any news?")
        assert office.agent("Any news?").stop_reason == "end_turn"
    office.wait_until_free()
    with pytest.raises(ResumeConflictError):
        other("And now?")
    office.restart()("And now?")
    assert (office.paid, outcomes(office.agent)) == ([5], [("completed", "paid 5")])


@pytest.mark.parametrize("store", ["memory", "snapshots"])
@pytest.mark.parametrize("idempotent", [False, True])
def test_a_task_is_lost_with_its_event_loop(tmp_path, store, idempotent):
    tries = []

    @tool(idempotent=idempotent)
    async def fetch() -> str:
        """Fetch."""
        tries.append(1)
        if len(tries) == 1:
            await asyncio.Event().wait()
        return "fetched"

    def build():
        config = {"always": [fetch], "wait_for_completion": bool(tries)}
        options = {"background_tasks": config, "session_manager": session_in(store, tmp_path)}
        return Agent(model=model_that_calls(tool_call("fetch")), tools=[fetch], callback_handler=None, **options)

    async def start():
        await first.invoke_async("Go.")
        await asyncio.to_thread(wait_until, lambda: tries)

    first = build()
    asyncio.run(start())
    agent = build()
    if store == "memory":
        agent.load_snapshot(first.take_snapshot(preset="session"))
    result = agent("Any news?")
    assert [each.name for each in result.interrupts or ()] == ([] if idempotent else ["outcome_unknown"])
    assert outcomes(agent) == ([("completed", "fetched")] if idempotent else [])


def test_a_task_that_cannot_be_stored_does_not_start(tmp_path):
    office = Office("snapshots", tmp_path)
    agent = office.open(PAY)
    working = agent._session_manager.sync_agent
    failures = [OSError("The disk is full.")]

    def refuse_once(agent):
        if failures:
            raise failures.pop()
        working(agent)

    agent._session_manager.sync_agent = refuse_once
    with pytest.raises(Exception, match="disk is full"):
        agent("Go.")
    office.restart()("Any news?")
    assert (office.paid, [each["status"] for each in deliveries(office.agent)]) == ([], ["failed"])


def test_a_task_that_1_70_0_left_unfinished_fails_and_says_that_it_may_have_run(tmp_path):
    moment = "2026-01-02T03:04:05Z"
    left = {"task_id": "t", "tool_use_id": "u", "tool_name": "pay", "status": "working"}
    state = {"strands.background_tasks": [{**left, "created_at": moment, "last_updated_at": moment}]}
    agent = Agent(model=model_that_calls("Hello."), state=state, background_tasks=True, callback_handler=None)
    agent("Any news?")
    (task,) = deliveries(agent)
    assert (task["status"], task["error"]["type"]) == ("failed", "execution_error")
    assert "may have taken effect" in task["error"]["message"]


def test_a_cancelled_thread_that_ends_late_does_not_overwrite_newer_turns(stored_office):
    office = stored_office
    with office.payments_held():
        first = office.open(PAY, wait_for_completion=False)
        first("Go.")
        assert office.started.wait(20)
        first.cancel(cancel_background_tasks=True)
        office.restart()("Any news?")
        newer = office.agent.messages
    office.wait_until_free()
    assert (office.restart().messages, tracked(office.agent)) == (newer, [])
    assert "may have taken effect" in deliveries(office.agent)[0]["text"]
