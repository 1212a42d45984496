"""Print the spans that OpenTelemetry gets under llm-tracekit-strands, with the attributes that it adds."""

import os

from llm_tracekit.strands import StrandsInstrumentor
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests_ecosystem.instrumented.scenario import print_records

ADDED = ("gen_ai.prompt.", "gen_ai.completion.", "gen_ai.request.tools.")


def record(run):
    exporter.clear()
    run()
    spans = sorted(exporter.get_finished_spans(), key=lambda span: span.start_time)
    positions = {span.context.span_id: position for position, span in enumerate(spans)}
    return [
        {
            "name": span.name,
            "parent": span.parent and positions[span.parent.span_id],
            "scope": span.instrumentation_scope.name,
            "status": span.status.status_code.name,
            "added": {key: value for key, value in span.attributes.items() if key.startswith(ADDED)},
        }
        for span in spans
    ]


os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "true"
exporter = InMemorySpanExporter()
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
StrandsInstrumentor().instrument()
print_records(record)
