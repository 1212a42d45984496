"""A trace goes on inside the server. Each case is a process of its own, since providers are global."""

import subprocess
import sys

import pytest

SERVER_IN_THE_SAME_PROCESS = """
from contextlib import asynccontextmanager

import anyio
from mcp.shared.memory import create_client_server_memory_streams
from opentelemetry import baggage, context, trace

from strands.telemetry import StrandsTelemetry
from strands.tools.mcp import MCPClient
from tests_integ.mcp.sdk_server import V2, server

@server.tool()
async def whose() -> str:
    return f"{trace.get_current_span().get_span_context().trace_id} {baggage.get_baggage('tenant')}"

@asynccontextmanager
async def transport():
    inner = server._lowlevel_server if V2 else server._mcp_server
    async with create_client_server_memory_streams() as (ours, theirs), anyio.create_task_group() as tasks:
        tasks.start_soon(inner.run, *theirs, inner.create_initialization_options())
        yield ours

StrandsTelemetry()
with MCPClient(transport) as client:
    for tenant in "ab":
        context.attach(baggage.set_baggage("tenant", tenant))
        with trace.get_tracer("test").start_as_current_span("caller") as span:
            answer = client.call_tool_sync("t1", "whose")["content"][0]["text"]
        assert answer == f"{span.get_span_context().trace_id} {tenant}", answer
"""

SERVER_IN_ANOTHER_PROCESS = """
from opentelemetry import trace

from strands.telemetry import StrandsTelemetry
from tests_integ.mcp.shop import seen, wire_client

StrandsTelemetry()
meta = {"tenant": "a"}
with wire_client(meta=meta) as client:
    with trace.get_tracer("test").start_as_current_span("caller") as span:
        client.call_tool_sync("t1", "reply")
    (call,) = seen(client, "tools/call")
assert f"{span.get_span_context().trace_id:032x}" in call["_meta"]["traceparent"]
assert call["_meta"]["tenant"] == "a" and meta == {"tenant": "a"}
"""

NO_TELEMETRY_AND_NO_CLEANUP = """
import sys

from strands import Agent
from strands.testing import ScriptedModel, tool_call
from tests_integ.mcp.shop import wire_client

agent = Agent(model=ScriptedModel([tool_call("reply"), "done"]), tools=[wire_client()], callback_handler=None)
assert agent("hi").metrics.tool_metrics["reply"].success_count == 1
assert "strands.telemetry.tracer" not in sys.modules
"""


def run(program, root):
    done = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr


def test_a_program_that_never_stops_its_client_exits_cleanly(pytestconfig):
    run(NO_TELEMETRY_AND_NO_CLEANUP, pytestconfig.rootpath)


@pytest.mark.parametrize("program", [SERVER_IN_THE_SAME_PROCESS, SERVER_IN_ANOTHER_PROCESS], ids=["same", "other"])
def test_the_server_gets_the_callers_trace(program, pytestconfig):
    run(program, pytestconfig.rootpath)
