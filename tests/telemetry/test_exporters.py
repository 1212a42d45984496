"""What `StrandsTelemetry` sets up, and the numbers that every result carries."""

import io

import pytest

from strands import Agent, tool
from strands.telemetry import StrandsTelemetry, metrics_to_string
from strands.testing import ScriptedModel, tool_call


def greeter(**options):
    return Agent(name="greeter", model=ScriptedModel(["hello"]), callback_handler=None, **options)


def test_the_console_exporter_prints_spans(provider):
    printed = io.StringIO()
    StrandsTelemetry(provider).setup_console_exporter(out=printed)
    greeter()("hi")
    assert '"name": "invoke_agent greeter"' in printed.getvalue()


def test_chosen_baggage_is_copied_onto_every_span(provider, spans):
    pytest.importorskip("opentelemetry.processor.baggage")
    StrandsTelemetry(provider).setup_baggage_processor(lambda key: key == "tenant")
    greeter(baggage_attributes={"tenant": "acme", "token": "t"})("hi")
    assert [(span.attributes["tenant"], "token" in span.attributes) for span in spans()] == [("acme", False)] * 3


def test_a_result_counts_cycles_and_tool_calls():
    @tool
    def invert(n: int) -> float:
        """Divide one by a number."""
        return 1 / n

    model = ScriptedModel([[tool_call("invert", n=1), tool_call("invert", n=0)], "done"])
    metrics = Agent(model=model, tools=[invert], callback_handler=None)("hi").metrics
    summary = metrics.get_summary()
    counts = summary["tool_usage"]["invert"]["execution_stats"]
    assert (summary["total_cycles"], counts["success_count"], counts["error_count"]) == (2, 1, 1)
    assert "invert" in metrics_to_string(metrics)
