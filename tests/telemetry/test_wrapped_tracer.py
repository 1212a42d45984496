"""Instrumentors wrap the methods of `Tracer`, and may install no OpenTelemetry provider."""

import pytest
from opentelemetry import trace

from strands import Agent, ToolContext, tool
from strands.telemetry import Tracer
from strands.testing import ScriptedModel, tool_call

KINDS = ("agent", "event_loop_cycle", "model_invoke", "tool_call")


class StandIn:
    """What Braintrust returns in place of a span that does not record."""

    def __init__(self, kind, span, parent):
        self.kind = kind
        self.span = span
        self.parent = parent
        self.ended = False

    def __getattr__(self, name):
        return getattr(self.span, name)


@pytest.fixture
def started(monkeypatch):
    """The stand-ins that wrappers on the tracer have handed out."""
    stand_ins = []

    def wrap(kind):
        start = getattr(Tracer, f"start_{kind}_span")
        end = getattr(Tracer, f"end_{kind}_span")

        def wrapped_start(self, *args, **kwargs):
            assert len(args) == (2 if kind == "tool_call" else 0)
            parent = args[1] if args else kwargs.get("parent_span")
            stand_ins.append(StandIn(kind, start(self, *args, **kwargs), parent))
            return stand_ins[-1]

        def wrapped_end(self, span, *args, **kwargs):
            span.ended = True
            end(self, span, *args, **kwargs)

        monkeypatch.setattr(Tracer, f"start_{kind}_span", wrapped_start)
        monkeypatch.setattr(Tracer, f"end_{kind}_span", wrapped_end)

    monkeypatch.setattr(trace, "_TRACER_PROVIDER", None)
    for kind in KINDS:
        wrap(kind)
    return stand_ins


@tool(context=True)
def ask(tool_context: ToolContext) -> str:
    """Ask a person."""
    return tool_context.interrupt("why")


def test_a_paused_run_is_one_tree_of_ended_spans(started):
    Agent(ScriptedModel([tool_call("ask")]), tools=[ask], callback_handler=None)("Go.")
    assert [(span.kind, span.parent and span.parent.kind) for span in started] == [
        ("agent", None),
        ("event_loop_cycle", "agent"),
        ("model_invoke", "event_loop_cycle"),
        ("tool_call", "event_loop_cycle"),
    ]
    assert all(span.ended for span in started)


def test_a_failed_run_ends_the_agents_span(started):
    with pytest.raises(OSError):
        Agent(ScriptedModel([OSError("down")]), callback_handler=None)("Go.")
    assert started[0].ended


def test_with_no_wrapper_and_no_provider_no_span_is_made(monkeypatch):
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", None)
    agent = Agent(ScriptedModel(["Done."]), callback_handler=None)
    agent("Go.")
    assert agent.trace_span is None
