"""A workflow that was started under an earlier release goes on under this one.

To record the histories of the installed release, start a Temporal dev server and run:

    python -m tests_ecosystem.temporal.test_recorded_histories ADDRESS
"""

import asyncio
import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import pytest
from temporalio import workflow
from temporalio.client import Client, WorkflowHistory
from temporalio.strands_agents import StrandsPlugin
from temporalio.worker import Interceptor, Replayer, WorkflowInboundInterceptor, WorkflowOutboundInterceptor

from tests_ecosystem.temporal.conftest import Run
from tests_ecosystem.temporal.workflows import Scenario

HISTORIES = Path(__file__).parent / "histories"

# For each history, its scenario and the answer to every question. The workflow approves a question whose id it does
# not find among the answers, so it is the rejection that shows that ids have stayed the same.
RECORDINGS = {
    "cascaded_by_hand": ("by_hand", True),
    "cascaded_automatically": ("automatic", True),
    "policy_approved": ("policy", True),
    "policy_rejected": ("policy", False),
    "once_and_idempotency_keys": ("twins", True),
}


class Observer(Interceptor):
    """Notes what a replay pays and returns. Temporal itself compares only the kinds and the order of commands."""

    def __init__(self):
        self.payments = []
        self.results = []

    def workflow_interceptor_class(self, input):
        observer = self

        class Outbound(WorkflowOutboundInterceptor):
            def start_activity(self, input):
                if input.activity == "pay":
                    observer.payments.extend(input.args)
                return super().start_activity(input)

        class Inbound(WorkflowInboundInterceptor):
            def init(self, outbound):
                super().init(Outbound(outbound))

            async def execute_workflow(self, input):
                result = await super().execute_workflow(input)
                observer.results.append(result)
                return result

        return Inbound


def read_history(path):
    return WorkflowHistory.from_json(path.stem, path.read_text())


def recorded_payments(history):
    scheduled = [event.activity_task_scheduled_event_attributes for event in history.events]
    return [json.loads(each.input.payloads[0].data) for each in scheduled if each.activity_type.name == "pay"]


def recorded_result(history):
    return json.loads(history.events[-1].workflow_execution_completed_event_attributes.result.payloads[0].data)


async def replay(history):
    observer = Observer()
    replayer = Replayer(
        workflows=[Scenario],
        plugins=[StrandsPlugin(models={})],
        interceptors=[observer],
        debug_mode=True,  # A busy machine is no deadlock.
    )
    await replayer.replay_workflow(history)
    return observer


@pytest.mark.parametrize("name", RECORDINGS)
@pytest.mark.parametrize("release", [folder.name for folder in sorted(HISTORIES.iterdir())])
async def test_a_recorded_history_replays_with_the_same_payments_and_result(release, name):
    history = read_history(HISTORIES / release / f"{name}.json")
    observer = await replay(history)
    assert observer.payments == recorded_payments(history)
    assert observer.results == [recorded_result(history)]


async def test_a_replay_fails_if_the_ids_of_questions_have_changed():
    history = read_history(HISTORIES / "cascade.1" / "policy_rejected.json")
    [signal] = [event for event in history.events if event.HasField("workflow_execution_signaled_event_attributes")]
    signal.workflow_execution_signaled_event_attributes.input.payloads[0].data = b'{"another id": false}'
    with pytest.raises(workflow.NondeterminismError):
        await replay(history)


async def record(address):
    folder = HISTORIES / version("strands-agents").partition("+")[2]
    folder.mkdir()
    client = await Client.connect(address, plugins=[StrandsPlugin(models={})], identity="client")
    for name, (scenario, answer) in RECORDINGS.items():
        with tempfile.TemporaryDirectory() as scratch:
            run = Run(client, address, Path(scratch))
            try:
                await run.start(scenario)
                questions = await run.questions()
                await run.handle.signal(Scenario.answer, {question["id"]: answer for question in questions})
                await run.result()
            finally:
                run.kill_worker()
        history = await run.handle.fetch_history()
        (folder / f"{name}.json").write_text(json.dumps(history.to_json_dict()) + "\n")


if __name__ == "__main__":
    asyncio.run(record(sys.argv[1]))
