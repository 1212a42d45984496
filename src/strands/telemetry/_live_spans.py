"""The spans of a run while someone listens. `_run_spans` loads this module only then.

Instrumentors wrap the methods of `Tracer`, so each call here gives its arguments by position or by keyword exactly as
strands-agents does, and names its `parent_span`. A wrapper may return a stand-in for a span, which must be passed back.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from opentelemetry import baggage, context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from ._json import serialize
from .tracer import get_tracer

if TYPE_CHECKING:
    from ..types._agent_result import AgentResult
    from ..types.content import Message, Messages
    from ..types.tools import AgentTool, ToolResult, ToolUse

PAUSED = "strands.paused"

_W3C = TraceContextTextMapPropagator()
# Holds the span of the cycle while that is the innermost of our spans. `get_current_span` would hide a stand-in.
_OPEN_CYCLE = context.create_key("strands-cycle")


def _end_with_error(span: trace.Span, error: Exception) -> None:
    get_tracer().end_span_with_error(span, str(error), error)


class _Current:
    """A span that is current until `finish`."""

    def __init__(self, span: trace.Span, *, is_cycle: bool = False) -> None:
        self.span = span
        inside = context.set_value(_OPEN_CYCLE, span if is_cycle else None, trace.set_span_in_context(span))
        self._token = context.attach(inside)

    def finish(
        self,
        error: BaseException | None,
        succeed: Callable[[trace.Span], None],
        fail: Callable[[trace.Span, Exception], None] = _end_with_error,
    ) -> None:
        """End the span with `fail` if there is an error. A pause is no failure, and a cancel is neither outcome."""
        context.detach(self._token)
        if error is None:
            succeed(self.span)
        elif _is_pause(error):
            self.span.set_attribute(PAUSED, True)
            succeed(self.span)
        elif isinstance(error, Exception):
            fail(self.span, error)
        else:
            get_tracer().end_span_with_cancellation(self.span, error)


class RunSpans:
    """The span of one invocation, and of the cycle and the model call that are open inside it."""

    def __init__(self, agent: Any, messages: Messages, resumed_from: str | None) -> None:
        self._agent = agent
        self._tracer = get_tracer()
        self._custom = getattr(agent, "trace_attributes", None)
        self._cycle: _Current | None = None
        self._model: _Current | None = None
        self._previous_cycle_id: Any = None

        # Before the span starts, so that span processors see the baggage.
        self._baggage_token = context.attach(_with_baggage(getattr(agent, "baggage_attributes", None) or {}))
        self._run = _Current(self._open_run(messages))
        agent.trace_span = self._run.span
        if resumed_from:
            _link_to_pause(self._run.span, resumed_from)

    @property
    def traceparent(self) -> str:
        """This run's span in W3C form, for a later resume to link to. Empty if it belongs to no trace."""
        return _traceparent(self._run.span)

    def end(self, result: AgentResult | None = None, error: BaseException | None = None) -> None:
        """End the run, and whatever is still open inside it."""
        self.end_cycle(None, None, error)
        if result is not None and result.stop_reason == "interrupt":
            _mark_paused(self._run.span, result.interrupts or ())
        self._run.finish(
            error,
            succeed=lambda span: self._tracer.end_agent_span(span=span, response=result),
            fail=lambda span, failure: self._tracer.end_agent_span(span=span, error=failure),
        )
        context.detach(self._baggage_token)

    def start_cycle(self, invocation_state: dict[str, Any]) -> None:
        """Open a cycle, and leave its span in `invocation_state`, where tools and hooks look for it."""
        cycle_id = invocation_state.get("event_loop_cycle_id")
        ids = {"event_loop_cycle_id": cycle_id, "event_loop_parent_cycle_id": self._previous_cycle_id}
        self._previous_cycle_id = cycle_id
        span = self._tracer.start_event_loop_cycle_span(
            invocation_state=ids,
            messages=self._agent.messages,
            parent_span=self._run.span,
            custom_trace_attributes=self._custom,
        )
        invocation_state["event_loop_cycle_span"] = span
        self._cycle = _Current(span, is_cycle=True)

    def end_cycle(
        self,
        message: Message | None = None,
        tool_result_message: Message | None = None,
        error: BaseException | None = None,
    ) -> None:
        """End the open cycle, if there is one."""
        self.end_model(None, error)
        cycle = self._cycle
        self._cycle = None
        if tool_result_message and not message:  # A resume: the calls were made in the cycle that paused.
            message = next((said for said in reversed(self._agent.messages) if said["role"] == "assistant"), None)
        if cycle:
            cycle.finish(error, lambda span: self._close_cycle(span, message, tool_result_message))

    def _close_cycle(self, span: trace.Span, message: Message | None, results: Message | None) -> None:
        if results is None:
            self._tracer.end_event_loop_cycle_span(span, message)
        else:
            self._tracer.end_event_loop_cycle_span(span=span, message=message, tool_result_message=results)

    def start_model(
        self, model: Any, messages: Messages, system_prompt: str | None, system_prompt_content: list[Any] | None
    ) -> None:
        """Open one attempt at a model call."""
        span = self._tracer.start_model_invoke_span(
            messages=messages,
            parent_span=self._cycle.span if self._cycle else None,
            model_id=_model_id(model),
            custom_trace_attributes=self._custom,
            system_prompt=system_prompt,
            system_prompt_content=system_prompt_content,
        )
        self._model = _Current(span)

    def end_model(self, stop: Mapping[str, Any] | None = None, error: BaseException | None = None) -> None:
        """End the open model call, if there is one. `stop` is its `ModelStopReason` event."""
        call = self._model
        self._model = None
        if call:
            call.finish(error, lambda span: self._close_model(span, stop))

    def _close_model(self, span: trace.Span, stop: Mapping[str, Any] | None) -> None:
        if stop is None:
            self._tracer.close(span, {})
            return
        reason, message, usage, metrics = stop["stop"][:4]
        self._tracer.end_model_invoke_span(span, message, usage, metrics, reason)

    def _open_run(self, messages: Messages) -> trace.Span:
        agent = self._agent
        specs = agent.tool_registry.get_all_tools_config()
        return self._tracer.start_agent_span(
            messages=messages,
            agent_name=agent.name,
            model_id=_model_id(agent.model),
            tools=list(specs),
            custom_trace_attributes=self._custom,
            tools_config=specs,
            system_prompt=agent.system_prompt,
            system_prompt_content=agent.system_prompt_content,
        )


class TeamSpan:
    """The span of one call of a Graph or Swarm."""

    def __init__(self, team: Any, kind: str, resumed_from: str | None) -> None:
        custom = team.trace_attributes
        self._call = _Current(get_tracer().start_multiagent_span(team.state.task, kind, custom_trace_attributes=custom))
        self.traceparent = _traceparent(self._call.span)
        if resumed_from:
            _link_to_pause(self._call.span, resumed_from)

    def end(self, result: Any, error: BaseException | None = None) -> None:
        if result is not None and result.interrupts:
            _mark_paused(self._call.span, result.interrupts)
        complaint = "The run failed" if result is not None and result.status.value == "failed" else None
        self._call.finish(error, lambda span: get_tracer().close(span, {}, complaint=complaint))


class ToolSpan:
    """The span of one tool call, current while its hooks and body run."""

    def __init__(self, agent: Any, tool_use: ToolUse, tool: AgentTool | None) -> None:
        cycle = cast("trace.Span | None", context.get_value(_OPEN_CYCLE))
        custom = getattr(agent, "trace_attributes", None)
        span = get_tracer().start_tool_call_span(tool_use, cycle, custom_trace_attributes=custom)
        if tool is not None and span.is_recording():
            spec = tool.tool_spec
            span.set_attribute("gen_ai.tool.description", spec.get("description") or "")
            if (schema := spec.get("inputSchema", {}).get("json")) is not None:
                span.set_attribute("gen_ai.tool.json_schema", serialize(schema))
        self._call = _Current(span)
        self._signal = getattr(agent, "cancel_signal", None)

    def end(
        self,
        result: ToolResult | None,
        error: BaseException | None = None,
        *,
        cancelled: bool = False,
        paused: bool = False,
    ) -> None:
        """End the call. `cancelled` means that it was refused or stopped, and `paused` that it awaits an answer."""
        tracer = get_tracer()
        if cancelled or self._was_cut_short(result):
            self._call.span.set_attribute("strands.tool.cancelled", True)
        if paused:
            self._call.span.set_attribute(PAUSED, True)
            result = None
            error = None
        self._call.finish(
            error,
            succeed=lambda span: tracer.end_tool_call_span(span, result, error=None),
            fail=lambda span, failure: tracer.end_tool_call_span(span, result, error=failure),
        )

    def _was_cut_short(self, result: Mapping[str, Any] | None) -> bool:
        if result is None or result.get("status") != "error":
            return False
        return bool(result.get("cancelled")) or (self._signal is not None and self._signal.is_set())


def _traceparent(span: trace.Span) -> str:
    headers: dict[str, str] = {}
    _W3C.inject(headers, trace.set_span_in_context(span))
    return headers.get("traceparent", "")


def _mark_paused(span: trace.Span, questions: Sequence[Any]) -> None:
    ids = [question.id for question in questions]
    names = [question.name for question in questions]
    span.set_attributes({PAUSED: True, "strands.interrupt.ids": ids, "strands.interrupt.names": names})


def _is_pause(error: BaseException) -> bool:
    from ..interrupt import CascadedInterruptException, InterruptException

    return isinstance(error, InterruptException | CascadedInterruptException)


def _with_baggage(entries: Mapping[str, str]) -> context.Context:
    carried = context.get_current()
    for name in entries:
        carried = baggage.set_baggage(name, entries[name], carried)
    return carried


def _link_to_pause(span: trace.Span, traceparent: str) -> None:
    paused = trace.get_current_span(_W3C.extract({"traceparent": traceparent}, context.Context())).get_span_context()
    if paused.is_valid:
        span.add_link(paused, {"strands.link.type": "resumes"})


def _model_id(model: Any) -> str | None:
    config = getattr(model, "config", None)
    model_id = config.get("model_id") if isinstance(config, Mapping) else getattr(config, "model_id", None)
    return model_id if isinstance(model_id, str) else None
