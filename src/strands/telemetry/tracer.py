"""The spans of agents, cycles, model calls, tools, orchestrators and memory.

A `start_*` method returns a span that is not yet current. Its `custom_trace_attributes`, and any further keyword
with a scalar value, become attributes. An `end_*` method does nothing to a span that has ended or does not record.
"""

from __future__ import annotations

import functools
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from opentelemetry import trace as trace_api
from opentelemetry.context import Context
from opentelemetry.trace import Link, Span, SpanContext, SpanKind, StatusCode

from ._conventions import INPUT, OUTPUT, Conventions
from ._json import JSONEncoder as JSONEncoder
from ._json import serialize as serialize
from ._options import REDACTED_VALUE as REDACTED_VALUE
from ._options import Options, exports_to_langfuse
from ._switch import disabled

if TYPE_CHECKING:
    from ..types._agent_result import AgentResult
    from ..types.content import Message, Messages
    from ..types.event_loop import Metrics, StopReason, Usage
    from ..types.tools import ToolResult, ToolUse

logger = logging.getLogger(__name__)

_Attributes = Mapping[str, Any]


class Tracer:
    """Writes spans to the global tracer provider, in the style that the environment asked for when it was built."""

    def __init__(self) -> None:
        self.service_name = __name__
        self._silent = disabled()
        self.tracer_provider = trace_api.NoOpTracerProvider() if self._silent else trace_api.get_tracer_provider()
        self.tracer = self.tracer_provider.get_tracer(__name__)
        self._options = Options.from_environment()
        self._write = Conventions.chosen_by(self._options)

    @property
    def use_latest_genai_conventions(self) -> bool:
        """Whether `gen_ai_latest_experimental` is in force."""
        return self._options.latest

    @property
    def is_langfuse(self) -> bool:
        """Whether the environment names Langfuse as the backend."""
        return exports_to_langfuse()

    def start_agent_span(
        self,
        messages: Messages,
        agent_name: str,
        model_id: str | None = None,
        tools: list[Any] | None = None,
        custom_trace_attributes: _Attributes | None = None,
        tools_config: dict[str, Any] | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[Any] | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `invoke_agent <name>` under the current span."""
        own = {"gen_ai.agent.name": agent_name, "gen_ai.request.model": model_id or None}
        own["gen_ai.agent.tools"] = serialize(tools) if tools else None
        if tools_config and self._options.tool_definitions:
            own["gen_ai.tool.definitions"] = serialize([_definition(*entry) for entry in tools_config.items()])
        span = self.open("invoke_agent", _merge(own, custom_trace_attributes, kwargs), subject=agent_name)
        self._write_prompt(span, messages, system_prompt, system_prompt_content, of_agent=True)
        return span

    def end_agent_span(self, span: Span, response: AgentResult | None = None, error: Exception | None = None) -> None:
        """Close an agent's span with its answer and token counts, or with its error."""
        if not _live(span):
            return
        with self._closing(span, error) as closing:
            if response is not None:
                self._write.answer(span, str(response), finish_reason=str(response.stop_reason))
                closing.update(self._agent_totals(getattr(response, "metrics", None)))

    def start_event_loop_cycle_span(
        self,
        invocation_state: Any,
        messages: Messages,
        parent_span: Span | None = None,
        custom_trace_attributes: _Attributes | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `execute_event_loop_cycle`, for the cycle that `invocation_state` names."""
        own = {"event_loop.cycle_id": str(invocation_state.get("event_loop_cycle_id"))}
        if previous := invocation_state.get("event_loop_parent_cycle_id"):
            own["event_loop.parent_cycle_id"] = str(previous)
        span = self.open(
            "execute_event_loop_cycle",
            _merge(own, custom_trace_attributes, kwargs),
            parent=parent_span or invocation_state.get("event_loop_parent_span"),
        )
        self._write_prompt(span, messages)
        return span

    def end_event_loop_cycle_span(
        self, span: Span, message: Message | None, tool_result_message: Message | None = None
    ) -> None:
        """Close a cycle's span, with its tool calls and their results if it had any."""
        if not _live(span):
            return
        with self._closing(span):
            if message and tool_result_message:
                self._write.exchange(span, message, tool_result_message)

    def start_model_invoke_span(
        self,
        messages: Messages,
        parent_span: Span | None = None,
        model_id: str | None = None,
        custom_trace_attributes: _Attributes | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[Any] | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `chat`, with all that the model is sent."""
        own = {"gen_ai.request.model": model_id or None}
        span = self.open("chat", _merge(own, custom_trace_attributes, kwargs), parent=parent_span)
        self._write_prompt(span, messages, system_prompt, system_prompt_content)
        return span

    def end_model_invoke_span(
        self, span: Span, message: Message, usage: Usage, metrics: Metrics, stop_reason: StopReason
    ) -> None:
        """Close a model's span with its reply, tokens and timings."""
        if not _live(span):
            return
        with self._closing(span) as closing:
            closing.update(self._write.usage(usage))
            closing["gen_ai.response.finish_reasons"] = [str(stop_reason)]
            for timing, name in (("latencyMs", "request.duration"), ("timeToFirstByteMs", "time_to_first_token")):
                if milliseconds := metrics.get(timing):
                    closing[f"gen_ai.server.{name}"] = milliseconds
            self._write.reply(span, message, finish_reason=str(stop_reason))

    def start_tool_call_span(
        self,
        tool: ToolUse,
        parent_span: Span | None = None,
        custom_trace_attributes: _Attributes | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `execute_tool <name>`, with the call's input."""
        own = {"gen_ai.tool.call.id": tool["toolUseId"], "gen_ai.tool.name": tool["name"], **kwargs}
        span = self.open("execute_tool", _merge(own, custom_trace_attributes), subject=tool["name"], parent=parent_span)
        if span.is_recording():
            with _guarded():
                self._write.tool_call(span, tool)
        return span

    def end_tool_call_span(self, span: Span, tool_result: ToolResult | None, error: Exception | None = None) -> None:
        """Close a tool's span. An error result fails the span even if nothing was raised."""
        if not _live(span):
            return
        complaint = None
        if error is None and tool_result and tool_result.get("status") == "error":
            texts = [block["text"] for block in tool_result.get("content", []) if "text" in block]
            complaint = self._options.mask(OUTPUT, texts[0]) if texts and texts[0] else "the tool's result is an error"
        with self._closing(span, error, complaint) as closing:
            if tool_result is not None:
                closing["gen_ai.tool.status"] = tool_result.get("status") or ""
                closing.update(self._write.tool_result(span, tool_result))

    def start_multiagent_span(
        self, task: str | Sequence[Any], instance: str, custom_trace_attributes: _Attributes | None = None
    ) -> Span:
        """Open `invoke_<instance>`, where `instance` is "graph" or "swarm"."""
        span = self.open(f"invoke_{instance}", custom_trace_attributes or {}, kind=SpanKind.CLIENT)
        if span.is_recording():
            with _guarded():
                self._write.task(span, task)
        return span

    def end_swarm_span(self, span: Span, result: str | None = None) -> None:
        """Note a Swarm's answer. The span stays open, for its owner to end."""
        if result:
            self._write.answer(span, result)

    def start_memory_search_span(
        self,
        query: str,
        store_names: list[str],
        max_search_results: int | None = None,
        parent_span: Span | None = None,
        custom_trace_attributes: _Attributes | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `memory.search`."""
        own = {**_stores(store_names), "memory.max_search_results": max_search_results}
        span = self.open("memory.search", _merge(own, custom_trace_attributes, kwargs), parent=parent_span)
        self._write_memory(span, "query", INPUT, query)
        return span

    def end_memory_search_span(
        self,
        span: Span,
        entries: Sequence[Any] | None = None,
        store_failure_count: int = 0,
        error: Exception | None = None,
    ) -> None:
        """Close a search with the entries that it found."""
        if not _live(span):
            return
        with self._closing(span, error) as closing:
            found = [{key: getattr(hit, key) for key in ("content", "store_name", "metadata")} for hit in entries or ()]
            closing.update({"memory.store.failure_count": store_failure_count, "memory.result.count": len(found)})
            if error is None:
                self._write_memory(span, "results", OUTPUT, serialize(found))

    def start_memory_add_span(
        self,
        content: str,
        store_names: list[str],
        parent_span: Span | None = None,
        custom_trace_attributes: _Attributes | None = None,
        force_root: bool = False,
        **kwargs: Any,
    ) -> Span:
        """Open `memory.add`. `force_root` gives a write that outlives its caller a trace of its own."""
        attributes = _merge(_stores(store_names), custom_trace_attributes, kwargs)
        span = self.open("memory.add", attributes, parent=parent_span, root=force_root)
        self._write_memory(span, "content", INPUT, content)
        return span

    def end_memory_add_span(self, span: Span, store_failure_count: int = 0, error: Exception | None = None) -> None:
        """Close a write."""
        self.close(span, {"memory.store.failure_count": store_failure_count}, error)

    def start_memory_inject_span(
        self,
        max_entries: int | None = None,
        parent_span: Span | None = None,
        custom_trace_attributes: _Attributes | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `memory.inject`."""
        attributes = _merge({"memory.max_entries": max_entries}, custom_trace_attributes, kwargs)
        return self.open("memory.inject", attributes, parent=parent_span)

    def end_memory_inject_span(
        self, span: Span, injected: bool, entry_count: int = 0, format_error: bool = False
    ) -> None:
        """Close an injection. A formatter's failure is noted, and is no error: the run goes on without memory."""
        outcome = {"memory.entry.count": entry_count, "memory.injected": injected}
        self.close(span, _merge({**outcome, "memory.inject.format_error": format_error or None}))

    def start_memory_extract_span(
        self,
        store_name: str,
        message_count: int,
        filtered_count: int = 0,
        extractor: str | None = None,
        agent_span_context: SpanContext | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `memory.extract` as a new trace, linked to the run whose messages it reads."""
        facts = {"extractor": extractor, "store.name": store_name}
        counts = {"message.count": message_count, "message.filtered_count": filtered_count}
        origin = agent_span_context if agent_span_context and agent_span_context.is_valid else None
        if origin:
            facts |= {"parent.trace_id": f"{origin.trace_id:032x}", "parent.span_id": f"{origin.span_id:016x}"}
        own = {f"memory.{name}": value for name, value in {**facts, **counts}.items()}
        return self.open("memory.extract", _merge(own, None, kwargs), root=True, link=origin)

    def end_memory_extract_span(
        self, span: Span, entry_count: int | None = None, error: Exception | None = None
    ) -> None:
        """Close an extraction."""
        self.close(span, _merge({"memory.entry.count": entry_count}), error)

    def end_span_with_error(self, span: Span, error_message: str, exception: Exception | None = None) -> None:
        """Close any span as failed."""
        self.close(span, {}, exception or Exception(error_message), error_message)

    def end_span_with_cancellation(self, span: Span, cancellation: BaseException) -> None:
        """Close any span whose work was cut short. It neither failed nor succeeded, so its status stays unset."""
        if _live(span):
            span.set_attribute("strands.cancellation.type", type(cancellation).__name__)
            _stamp_and_end(span)

    def open(
        self,
        operation: str,
        attributes: _Attributes,
        *,
        subject: str | None = None,
        parent: Span | None = None,
        root: bool = False,
        link: SpanContext | None = None,
        kind: SpanKind = SpanKind.INTERNAL,
    ) -> Span:
        """Open a span named `<operation> <subject>` that carries the attributes common to all of ours."""
        if self._silent:
            # Stand in for the application's span, so that its context still reaches tools and servers.
            return trace_api.NonRecordingSpan(trace_api.get_current_span().get_span_context())
        context = None
        if root:
            context = Context()
        elif parent is not None and parent is not trace_api.INVALID_SPAN:
            context = trace_api.set_span_in_context(parent)
        name = operation if subject is None else f"{operation} {subject}"
        span = self.tracer.start_span(name=name, context=context, kind=kind, links=link and [Link(link)])
        span.set_attribute("gen_ai.event.start_time", _now())
        span.set_attributes(
            {"gen_ai.operation.name": operation, self._write.system_key: "strands-agents", **attributes}
        )
        return span

    def close(
        self, span: Span, attributes: _Attributes, error: Exception | None = None, complaint: str | None = None
    ) -> None:
        """End a span: as failed if there is an error or a complaint, and otherwise as succeeded."""
        if not _live(span):
            return
        with _guarded():
            if attributes:
                span.set_attributes(attributes)
            if error is not None:
                span.record_exception(error)
                span.set_attribute("error.type", type(error).__qualname__)
                complaint = complaint or str(error) or type(error).__name__
            if complaint:
                span.set_status(StatusCode.ERROR, complaint)
            else:
                span.set_status(StatusCode.OK)
        _stamp_and_end(span)

    @contextmanager
    def _closing(
        self, span: Span, error: Exception | None = None, complaint: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """Collect a span's last attributes, and close it even if describing its content fails."""
        attributes: dict[str, Any] = {}
        with _guarded():
            yield attributes
        self.close(span, attributes, error, complaint)

    def _write_prompt(
        self,
        span: Span,
        messages: Messages,
        system_text: str | None = None,
        system_blocks: list[Any] | None = None,
        *,
        of_agent: bool = False,
    ) -> None:
        if not span.is_recording():
            return
        with _guarded():
            if (system_text, system_blocks) != (None, None):
                self._write.instructions(span, system_blocks or [{"text": system_text or ""}], of_agent=of_agent)
            self._write.history(span, messages)

    def _write_memory(self, span: Span, what: str, kind: str, content: str) -> None:
        self._write.note(span, f"memory.{what}", {"content": self._options.mask(kind, content)})

    def _agent_totals(self, metrics: Any) -> dict[str, Any]:
        if metrics is None:
            return {}
        # Langfuse would otherwise take the span for a generation, and count its tokens twice.
        totals = {"langfuse.observation.type": "span"} if self.is_langfuse else {}
        match self._options.agent_usage:
            case "none":
                return totals
            case "invocation":
                usage = getattr(metrics.latest_agent_invocation, "usage", {})
            case "lifetime":
                usage = metrics.accumulated_usage
        return totals | self._write.usage(dict.fromkeys(self._write.cache_keys, 0) | usage)


@functools.cache
def get_tracer() -> Tracer:
    """The tracer that agents share."""
    return Tracer()


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.warning("part of a span could not be written, and is left out", exc_info=True)


def _live(span: Span | None) -> bool:
    return span is not None and span.is_recording()


def _now() -> str:
    return datetime.now(timezone.utc).isoformat()


def _stamp_and_end(span: Span) -> None:
    span.set_attribute("gen_ai.event.end_time", _now())
    span.end()


def _merge(own: _Attributes, custom: _Attributes | None = None, keywords: _Attributes | None = None) -> dict[str, Any]:
    scalars = {name: value for name, value in (keywords or {}).items() if isinstance(value, str | int | float)}
    return {name: value for name, value in {**own, **(custom or {}), **scalars}.items() if value is not None}


def _stores(names: list[str]) -> dict[str, Any]:
    return {"memory.store.count": len(names), "memory.store.names": serialize(names)}


def _definition(name: str, spec: _Attributes) -> dict[str, Any]:
    return {"name": name} | {key: spec.get(key) for key in ("description", "inputSchema", "outputSchema")}
