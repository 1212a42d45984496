"""In processes of their own, since a tracer provider cannot be taken back."""

import subprocess
import sys

PROGRAM = """
from strands import Agent
from strands.testing import ScriptedModel
from strands.vended_memory_stores import TestMemoryStore

store = TestMemoryStore(name="notes", persist=False, extraction=True)
notes = ScriptedModel(['[{"content": "likes tea"}]'])
Agent(model=ScriptedModel(["ok"]), aux_model=notes, memory_manager={"stores": [store]}, callback_handler=None)("tea")
"""
LISTEN = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

spans, provider = InMemorySpanExporter(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(provider)
"""
REPORT = """
names = {span.context.span_id: span.name for span in spans.get_finished_spans()}
for span in spans.get_finished_spans():
    print(span.parent and names[span.parent.span_id], ">", span.name)
"""


def output_of(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout


def test_searches_and_extractions_are_traced():
    assert {"memory.inject > memory.search", "memory.extract > chat"} <= set(
        output_of(LISTEN + PROGRAM + REPORT).split("\n")
    )


def test_without_a_tracer_nothing_heavy_is_loaded():
    check = "import sys; print({'opentelemetry', 'boto3', 'pydantic'} & set(sys.modules))"
    assert output_of(PROGRAM + check) == "set()\n"
