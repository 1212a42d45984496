"""Spans and metrics reach a collector over OTLP/HTTP."""

import os
import subprocess
import sys

import pytest

from tests_integ.servers.http import Reply, Server

trace_service = pytest.importorskip("opentelemetry.proto.collector.trace.v1.trace_service_pb2")

PROGRAM = """
from strands import Agent
from strands.telemetry import StrandsTelemetry
from strands.testing import ScriptedModel

StrandsTelemetry().setup_otlp_exporter().setup_meter(enable_otlp_exporter=True)
Agent(name="greeter", model=ScriptedModel(["hello"]), callback_handler=None)("hi")
"""


def test_a_program_exports_by_the_time_it_exits():
    with Server(lambda request: Reply([b""], "application/x-protobuf")) as collector:
        settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_SERVICE_NAME": "shop"}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
        subprocess.run([sys.executable, "-c", PROGRAM], env=inherited | settings, check=True)
    bodies = {request.path: request.body for request in collector.requests}

    (batch,) = trace_service.ExportTraceServiceRequest.FromString(bodies["/v1/traces"]).resource_spans
    assert {item.key: item.value.string_value for item in batch.resource.attributes}["service.name"] == "shop"
    assert [span.name for span in batch.scope_spans[0].spans][-1] == "invoke_agent greeter"
    assert b"strands.event_loop.cycle_count" in bodies["/v1/metrics"]
