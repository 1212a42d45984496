import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from strands.telemetry import get_tracer


@pytest.fixture
def provider(monkeypatch):
    """A global provider for one test. OpenTelemetry has no public way to take one back."""
    provider = TracerProvider(shutdown_on_exit=False)
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    get_tracer.cache_clear()
    yield provider
    provider.shutdown()
    get_tracer.cache_clear()


@pytest.fixture
def spans(provider):
    """Gives the ended spans whose name starts with a prefix, in order of their start."""
    exporter = InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    def named(prefix=""):
        ended = sorted(exporter.get_finished_spans(), key=lambda span: span.start_time)
        return [span for span in ended if span.name.startswith(prefix)]

    return named
