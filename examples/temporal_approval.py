"""An approval that is asked two agents down, outlives its worker, and is answered with a Temporal signal.

    pip install temporalio-strands-agents
    temporal server start-dev --ip 127.0.0.1 --headless &
    python examples/temporal_approval.py

The models are scripted, so it needs no key. For a real one, change `MODELS`.
"""

import argparse
import asyncio
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.client import Client, WorkflowHandle
from temporalio.strands_agents import StrandsPlugin, TemporalAgent
from temporalio.worker import Replayer, Worker

from strands import ToolContext, tool
from strands.approvals import RequireApproval
from strands.testing import ScriptedModel, tool_call

MINUTE = timedelta(minutes=1)


def report(messages: list[Any]) -> str:
    return messages[-1]["content"][0]["toolResult"]["content"][0]["text"].strip()


MODELS = {
    "support": lambda: ScriptedModel([tool_call("billing", request="Refund order A1."), report]),
    "billing": lambda: ScriptedModel([tool_call("clerk", input="Pay back 40 for order A1."), report]),
    "clerk": lambda: ScriptedModel([tool_call("refund", order="A1", amount=40), report]),
}


def agent(name: str, **options: Any) -> TemporalAgent:
    return TemporalAgent(name=name, model=name, start_to_close_timeout=MINUTE, callback_handler=None, **options)


@activity.defn
async def pay(order: str, amount: int, key: str) -> str:
    # Temporal may try an activity again. A payment service that is given the key pays once all the same.
    print(f"Paying {amount} for order {order}, with idempotency key {key}", flush=True)
    return f"Refunded {amount} for order {order}."


@tool(context=True)
async def refund(order: str, amount: int, tool_context: ToolContext) -> str:
    """Pay money back for an order."""
    arguments = [order, amount, tool_context.idempotency_key]
    return await workflow.execute_activity(pay, args=arguments, start_to_close_timeout=MINUTE)


@tool(cascade=True)
async def billing(request: str) -> str:
    """Hand a request to the billing team."""
    clerk = agent("clerk", tools=[refund])
    return str(await agent("billing", tools=[clerk.as_tool()]).invoke_async(request))


@workflow.defn
class Support:
    def __init__(self) -> None:
        self.agent = agent("support", tools=[billing], hooks=[RequireApproval("refund")])
        self.decisions: dict[str, bool] = {}

    @workflow.run
    async def run(self, request: str) -> str:
        result = await self.agent.invoke_async(request)
        while result.stop_reason == "interrupt":
            await workflow.wait_condition(lambda: bool(self.answers()))
            result = await self.agent.invoke_async(self.answers())
        return str(result).strip()

    def answers(self) -> list[Any]:
        """A signal that is sent twice, or that names no open question, answers nothing."""
        return [q.respond(self.decisions[q.id]) for q in self.agent.pending_interrupts if q.id in self.decisions]

    @workflow.query
    def questions(self) -> list[dict[str, Any]]:
        return [{"id": q.id, "path": q.path, "reason": q.reason} for q in self.agent.pending_interrupts]

    @workflow.signal
    def decide(self, question_id: str, approved: bool) -> None:
        self.decisions.setdefault(question_id, approved)


async def serve(client: Client, queue: str) -> None:
    # Temporal offers a workflow to its last worker first. The default is to wait 10 seconds for a dead one.
    patience = timedelta(seconds=1)
    await Worker(
        client, task_queue=queue, workflows=[Support], activities=[pay], sticky_queue_schedule_to_start_timeout=patience
    ).run()


@contextmanager
def worker_process(address: str, queue: str) -> Iterator[None]:
    process = subprocess.Popen([sys.executable, __file__, "--address", address, "--serve", queue])
    print(f"Worker {process.pid} started", flush=True)
    try:
        yield
    finally:
        process.kill()
        process.wait()
        print(f"Worker {process.pid} killed", flush=True)


async def first_question(handle: WorkflowHandle[Any, Any]) -> dict[str, Any]:
    while not (questions := await handle.query(Support.questions)):
        await asyncio.sleep(0.1)
    return questions[0]


async def demonstrate(client: Client, address: str, approved: bool) -> None:
    queue = f"support-{uuid.uuid4()}"
    handle = await client.start_workflow(Support.run, "Order A1 arrived broken.", id=queue, task_queue=queue)
    with worker_process(address, queue):
        question = await first_question(handle)
        print(f"{' > '.join(question['path'])} asks: {question['reason']}")

    await handle.signal(Support.decide, args=[question["id"], approved])
    print("Approved" if approved else "Rejected", "while no worker runs")
    with worker_process(address, queue):
        print("Result:", await handle.result())

    replayer = Replayer(workflows=[Support], plugins=[StrandsPlugin(models=MODELS)])
    await replayer.replay_workflow(await handle.fetch_history())
    print("The history replays without a determinism error")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--address", default="127.0.0.1:7233", help="of the Temporal server")
    parser.add_argument("--reject", action="store_true", help="refuse the refund")
    parser.add_argument("--serve", metavar="QUEUE", help="only run a worker")
    options = parser.parse_args()
    try:
        client = await Client.connect(options.address, plugins=[StrandsPlugin(models=MODELS)])
    except RuntimeError:
        sys.exit(f"No Temporal server answers at {options.address}. Start one: temporal server start-dev --headless")
    await (serve(client, options.serve) if options.serve else demonstrate(client, options.address, not options.reject))


if __name__ == "__main__":
    asyncio.run(main())
