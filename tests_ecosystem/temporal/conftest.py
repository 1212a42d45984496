"""A real Temporal dev server, and workers that are processes of their own."""

import asyncio
import json
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from temporalio.client import Client
from temporalio.strands_agents import StrandsPlugin
from temporalio.worker import Replayer

from tests_ecosystem.temporal.workflows import Scenario

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def address():
    if shutil.which("temporal") is None:
        pytest.fail("These tests need the `temporal` program on PATH. conda-forge has it as temporalio-cli.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["temporal", "server", "start-dev", "--ip", "127.0.0.1", "--port", str(port), "--headless"]
    with subprocess.Popen([*command, "--log-level", "never"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any(str(port) in line for line in server.stdout), "The Temporal server did not start"
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


class Run:
    """One workflow, on a queue of its own. Each worker is fresh, so it first loads most of strands in the sandbox."""

    def __init__(self, client, address, folder):
        self.client, self.address, self.folder = client, address, folder
        self.queue = str(uuid.uuid4())
        self.worker = None

    async def start(self, scenario, *worker_options):
        self.handle = await self.client.start_workflow(Scenario.run, scenario, id=self.queue, task_queue=self.queue)
        self.start_worker(*worker_options)

    def start_worker(self, *options):
        command = [sys.executable, "-m", "tests_ecosystem.temporal.worker", self.address, self.queue, self.folder]
        with (self.folder / "worker.log").open("a") as log:
            self.worker = subprocess.Popen([*command, *options], cwd=ROOT, stderr=log)

    def kill_worker(self):
        if self.worker is not None:
            self.worker.kill()
            self.worker.wait()

    async def questions(self):
        while not (questions := await self.handle.query(Scenario.questions)):
            await asyncio.sleep(0.05)
        return questions

    async def answer_on_another_worker(self, answers):
        self.kill_worker()
        await self.handle.signal(Scenario.answer, answers)
        self.start_worker()

    async def result(self):
        """Give the workflow's result, having checked that its history replays and that the sandbox had no complaint."""
        result = await asyncio.wait_for(self.handle.result(), 60)
        replayer = Replayer(workflows=[Scenario], plugins=[StrandsPlugin(models={})])
        await replayer.replay_workflow(await self.handle.fetch_history())
        assert "imported after initial workflow load" not in self.log
        return result

    @property
    def log(self):
        return (self.folder / "worker.log").read_text()

    def lines(self, name):
        path = self.folder / name
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
async def run(address, tmp_path):
    run = Run(await Client.connect(address, plugins=[StrandsPlugin(models={})]), address, tmp_path)
    yield run
    run.kill_worker()
    print(run.log)
