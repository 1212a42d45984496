"""Other people's packages, unmodified, beside our wheel. Run with `hatch run test-ecosystem`."""

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests_integ.servers.bedrock import refusal
from tests_integ.servers.http import Server


@pytest.fixture(autouse=True)
def aws(monkeypatch):
    """Stands in for every AWS service, since some of these packages build a Bedrock model unasked."""
    with Server(lambda request: refusal("AccessDeniedException", "This test expects no call to AWS.")) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield server


@pytest.fixture(scope="session")
def exporter():
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    return exporter


@pytest.fixture
def spans(exporter):
    """A function that gives the spans which have ended during the test."""
    exporter.clear()
    return exporter.get_finished_spans
