"""How pauses, refusals, failures and content show in a trace."""

import asyncio

import pytest
from opentelemetry import baggage, trace
from opentelemetry.trace import StatusCode

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval
from strands.hooks import BeforeToolCallEvent
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call


@tool
def refund(order: str) -> str:
    """Refund an order."""
    return f"refunded {order}"


def build(name, turns, *tools, **options):
    return Agent(name=name, model=ScriptedModel(turns), tools=list(tools), callback_handler=None, **options)


def clerk(**options):
    return build("clerk", [tool_call("refund", order="secret-order"), "secret-answer"], refund, **options)


@tool(context=True)
def delegate(input: str, tool_context: ToolContext) -> str:
    """Ask a clerk that is built on the spot."""
    child = clerk(hooks=[RequireApproval("refund")])
    result = child(tool_context.get_cascaded_interrupt_responses() or input)
    if result.stop_reason == "interrupt":
        tool_context.cascade_interrupts(result.interrupts)
    return str(result)


def desk(hop, **options):
    child = delegate if hop == "cascade" else clerk(hooks=[RequireApproval("refund")]).as_tool(description="Refunds.")
    return build("desk", [tool_call(child.tool_name, input="Refund"), "done"], child, **options)


def failed(spans):
    return [span.name for span in spans if span.status.status_code is StatusCode.ERROR]


@pytest.mark.parametrize("hop", ["cascade", "as_tool"])
def test_a_pause_is_marked_at_every_level_and_is_no_error(spans, hop):
    (question,) = desk(hop)("Refund").interrupts
    assert failed(spans()) == []
    assert "exception" not in [event.name for span in spans() for event in span.events]
    assert [span.attributes.get("strands.paused") for span in spans("invoke_agent") + spans("execute_tool")] == [
        True
    ] * 4
    assert spans("invoke_agent desk")[0].attributes["strands.interrupt.ids"] == (question.id,)


@pytest.mark.parametrize("hop", ["cascade", "as_tool"])
def test_a_resume_from_a_session_links_to_the_runs_that_paused(spans, hop, tmp_path):
    def reopen():
        return desk(hop, session_manager=SnapshotSessionManager("s", storage=LocalFileStorage(str(tmp_path))))

    (question,) = reopen()("Refund").interrupts
    assert reopen()([question.approve()]).stop_reason == "end_turn"
    for name in ("desk", "clerk"):
        paused, resumed = spans(f"invoke_agent {name}")
        (link,) = resumed.links
        assert (link.context.trace_id, link.context.span_id) == (paused.context.trace_id, paused.context.span_id)
        assert resumed.context.trace_id != paused.context.trace_id
        assert "strands.paused" not in resumed.attributes


def test_a_resumed_cycle_shows_the_approved_call_and_its_result(spans):
    agent = clerk(hooks=[RequireApproval("refund")])
    agent([agent("Refund").interrupts[0].approve()])
    choice = spans("execute_event_loop_cycle")[1].events[-1]
    assert "toolUse" in choice.attributes["message"] and "toolResult" in choice.attributes["tool.result"]


def test_the_run_after_a_resume_links_to_nothing(spans):
    agent = build("clerk", [tool_call("refund", order="A"), "done", "bye"], refund, hooks=[RequireApproval("refund")])
    agent([agent("Refund").interrupts[0].approve()])
    agent("Thanks")
    assert [len(span.links) for span in spans("invoke_agent")] == [0, 1, 0]


def test_a_tool_that_a_hook_cancels_is_marked(spans):
    def refuse(event: BeforeToolCallEvent):
        event.cancel_tool = "not today"

    agent = clerk()
    agent.add_hook(refuse)
    agent("Refund")
    (call,) = spans("execute_tool")
    assert call.attributes["strands.tool.cancelled"] is True
    assert (call.attributes["gen_ai.tool.status"], call.status.description) == ("error", "not today")
    assert failed(spans()) == ["execute_tool refund"]


@pytest.mark.parametrize("approved", [True, False])
def test_only_a_rejected_tool_is_marked_as_cancelled(spans, approved):
    agent = clerk(hooks=[RequireApproval("refund")])
    agent([agent("Refund").interrupts[0].respond(approved)])
    assert [span.attributes.get("strands.tool.cancelled", False) for span in spans("execute_tool")] == [
        False,
        not approved,
    ]


def test_a_tool_that_the_agents_cancel_stops_is_marked(spans):
    @tool
    async def wait() -> str:
        """Never return."""
        agent.cancel(force=True)
        await asyncio.Event().wait()

    agent = build("clerk", [tool_call("wait")], wait)
    assert agent("hi").stop_reason == "cancelled"
    assert spans("execute_tool")[0].attributes["strands.tool.cancelled"] is True
    assert failed(spans()) == ["execute_tool wait"]


def test_a_model_error_fails_its_spans(spans):
    with pytest.raises(ValueError, match="no model"):
        build("clerk", [ValueError("no model")])("hi")
    assert failed(spans()) == ["invoke_agent clerk", "execute_event_loop_cycle", "chat"]
    assert spans("chat")[0].attributes["error.type"] == "ValueError"


async def test_a_cancelled_task_ends_every_span_without_an_error(spans):
    entered = asyncio.Event()

    @tool
    async def wait() -> str:
        """Never return."""
        entered.set()
        await asyncio.Event().wait()

    run = asyncio.ensure_future(build("clerk", [tool_call("wait")], wait).invoke_async("hi"))
    await entered.wait()
    run.cancel()
    await asyncio.gather(run, return_exceptions=True)
    assert [span.name.split()[0] for span in spans()] == [
        "invoke_agent",
        "execute_event_loop_cycle",
        "chat",
        "execute_tool",
    ]
    assert spans("execute_tool")[0].attributes["strands.cancellation.type"] == "CancelledError"
    assert failed(spans()) == []


async def test_a_stream_closed_early_ends_its_spans_and_leaves_none_current(spans, caplog):
    stream = build("clerk", ["hello"]).stream_async("hi")
    async for event in stream:
        if "data" in event:
            break
    await stream.aclose()
    assert len(spans()) == 3
    assert not trace.get_current_span().get_span_context().is_valid
    assert "detach" not in caplog.text


def test_the_applications_spans_go_around_and_inside_a_run(spans):
    tracer = trace.get_tracer("shop")

    @tool
    def query(n: int) -> str:
        """Run on a worker thread."""
        with tracer.start_as_current_span(f"sql {n}"):
            return str(baggage.get_baggage("tenant"))

    turns = [[tool_call("query", n=1), tool_call("query", n=2)], "done"]
    agent = build("clerk", turns, query, baggage_attributes={"tenant": "acme"})
    with tracer.start_as_current_span("request") as request:
        agent("hi")
    assert spans("invoke_agent")[0].parent.span_id == request.get_span_context().span_id
    assert {span.parent.span_id for span in spans("sql")} == {span.context.span_id for span in spans("execute_tool")}
    assert agent.messages[2]["content"][0]["toolResult"]["content"] == [{"text": "acme"}]


@pytest.mark.parametrize("style", ["", "gen_ai_latest_experimental", "gen_ai_span_attributes_only"])
@pytest.mark.parametrize("redacted", [True, False])
def test_content_can_be_kept_out_of_every_span(spans, monkeypatch, style, redacted):
    monkeypatch.setenv("OTEL_SEMCONV_STABILITY_OPT_IN", style + ",gen_ai_unredacted_attributes=" * redacted)
    clerk(system_prompt="secret-rules")("secret-prompt")
    exported = "".join(span.to_json() for span in spans())
    shown = [f"secret-{what}" in exported for what in ("rules", "prompt", "order", "answer")]
    assert shown == [not redacted] * 4


def test_the_environment_can_turn_our_spans_off(spans, monkeypatch):
    monkeypatch.setenv("STRANDS_OTEL_DISABLED", "true")
    with trace.get_tracer("shop").start_as_current_span("request") as request:
        clerk()("Refund")
        assert request.is_recording()
    assert [span.name for span in spans()] == ["request"]
