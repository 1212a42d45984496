"""Usage: python -m tests_ecosystem.temporal.worker ADDRESS QUEUE FOLDER [traced]"""

import asyncio
import os
import sys
from contextlib import asynccontextmanager
from datetime import timedelta

from mcp.server.fastmcp import FastMCP
from mcp.shared.memory import create_client_server_memory_streams
from temporalio.client import Client
from temporalio.strands_agents import StrandsPlugin
from temporalio.worker import Worker

from strands.sandbox.not_a_sandbox_local_environment import NotASandboxLocalEnvironment
from strands.testing import ScriptedModel, tool_call
from strands.tools.mcp import MCPClient
from tests_ecosystem.temporal.workflows import Scenario, pay, pay_once_unlocked

INPUTS = {
    "child": {"input": "Go on."},
    "pay": {"order": "A1"},
    "pay_once_unlocked": {"order": "A1"},
    "Order": {"order": "A1"},
    "sandbox_shell": {"command": "echo $((6 * 7))"},
}


def echo(messages):
    block = messages[-1]["content"][0]["toolResult"]["content"][-1]
    return str(block.get("text") or block["json"]).strip()


def model_that_calls(name):
    return lambda: ScriptedModel([tool_call(name, **INPUTS[name]), echo])


@asynccontextmanager
async def till():
    server = FastMCP("till", log_level="ERROR")
    server.add_tool(pay)
    inner = server._mcp_server
    async with create_client_server_memory_streams() as (client_ends, server_ends):
        serving = asyncio.create_task(inner.run(*server_ends, inner.create_initialization_options()))
        try:
            yield client_ends
        finally:
            serving.cancel()


def tracing_plugin():
    from opentelemetry import trace
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
    from temporalio.contrib.opentelemetry import OpenTelemetryPlugin, create_tracer_provider

    provider = create_tracer_provider()
    spans = open("spans", "a")  # noqa: SIM115 - for the life of the process
    provider.add_span_processor(
        SimpleSpanProcessor(ConsoleSpanExporter(out=spans, formatter=lambda s: f'"{s.name}"\n'))
    )
    trace.set_tracer_provider(provider)
    return OpenTelemetryPlugin()


async def main(address, queue, folder, traced=None):
    os.chdir(folder)
    plugin = StrandsPlugin(
        models={"hello": lambda: ScriptedModel(["Hello."]), **{name: model_that_calls(name) for name in INPUTS}},
        mcp_clients={"till": lambda: MCPClient(till)},
        sandboxes={"here": lambda context: NotASandboxLocalEnvironment()},
    )
    await Worker(
        await Client.connect(address, plugins=[plugin, *([tracing_plugin()] if traced else [])]),
        task_queue=queue,
        identity="worker",  # The default holds the host's name, which would get into recorded histories.
        workflows=[Scenario],
        activities=[pay, pay_once_unlocked],
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
        debug_mode=True,  # A busy machine is no deadlock.
    ).run()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
