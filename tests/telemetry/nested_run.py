"""Prints the outline of a nested run's telemetry as JSON. The argument `teams` picks a Swarm inside a Graph.

It uses only what strands-agents 1.70.0 has too, where it printed the outlines in `expected/`.
"""

import json
import sys

from opentelemetry.metrics import set_meter_provider
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from strands import Agent, tool
from strands.models import Model
from strands.multiagent import GraphBuilder, Swarm
from strands.telemetry import StrandsTelemetry
from strands.tools.executors import SequentialToolExecutor


class CallsEachTool(Model):
    config = {"model_id": "calls-each-tool"}

    def get_config(self):
        return self.config

    def update_config(self, **config):
        raise NotImplementedError

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        names = [spec["name"] for spec in tool_specs] if len(messages) == 1 else []
        names = [name for name in names if name != "handoff_to_agent"]
        yield {"messageStart": {"role": "assistant"}}
        for name in names:
            yield {"contentBlockStart": {"start": {"toolUse": {"name": name, "toolUseId": f"id-{name}"}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": '{"input": "A1"}'}}}}
            yield {"contentBlockStop": {}}
        if not names:
            yield {"contentBlockDelta": {"delta": {"text": "done"}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if names else "end_turn"}}
        usage = {"inputTokens": 3, "outputTokens": 2, "totalTokens": 5, "cacheReadInputTokens": 1}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 7, "timeToFirstByteMs": 4}}}


def build(name, *tools, **options):
    options.update(model=CallsEachTool(), tool_executor=SequentialToolExecutor(), callback_handler=None)
    return Agent(name=name, tools=list(tools), **options)


@tool
def refund(input: str) -> str:
    """Refund an order."""
    return "refunded"


@tool
def broken(input: str) -> str:
    """Fail."""
    raise ValueError("out of stock")


@tool
def delegate(input: str) -> str:
    """Ask an agent built on the spot."""
    return str(build("temp", refund)(input))


def span_lines(spans, parent=None, depth=0):
    for span in sorted(spans, key=lambda span: span.start_time):
        if (span.parent and span.parent.span_id) == parent:
            yield {
                "span": f"{'. ' * depth}{span.name} {span.kind.name} {span.status.status_code.name}",
                "attributes": " ".join(sorted(span.attributes)),
                "events": " ".join(f"{event.name}({','.join(sorted(event.attributes))})" for event in span.events),
            }
            yield from span_lines(spans, span.context.span_id, depth + 1)


def metric_lines(reader):
    for scope in reader.get_metrics_data().resource_metrics[0].scope_metrics:
        for metric in scope.metrics if scope.scope.name.startswith("strands") else ():
            points = metric.data.data_points
            keys = sorted({key for point in points for key in point.attributes})
            count = sum(point.count if hasattr(point, "count") else point.value for point in points)
            yield f"{metric.name} [{metric.unit}] x{count} {','.join(keys)}".strip()


def run_agents():
    clerk = build("clerk", refund, broken).as_tool(description="Handles refunds.")
    build("desk", clerk, delegate, system_prompt="Be brief.", trace_attributes={"session.id": "s"})("Refund A1")


def run_teams():
    builder = GraphBuilder().set_max_node_executions(1)
    builder.add_node(Swarm([build("clerk", refund)], trace_attributes={"session.id": "s"}), "clerks")
    builder.build()("Refund A1")


if __name__ == "__main__":
    exporter, reader = InMemorySpanExporter(), InMemoryMetricReader()
    set_meter_provider(MeterProvider([reader]))
    StrandsTelemetry().tracer_provider.add_span_processor(SimpleSpanProcessor(exporter))
    run_teams() if "teams" in sys.argv else run_agents()
    outline = {"spans": list(span_lines(exporter.get_finished_spans())), "metrics": sorted(metric_lines(reader))}
    print(json.dumps(outline, indent=1))
