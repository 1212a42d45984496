"""The spans of agents, cycles, model calls, tools, orchestrators and memory.

A `start_*` method returns a span that is not yet current. Its `custom_trace_attributes`, and any further keyword
with a scalar value, become attributes. An `end_*` method does nothing to a span that has ended or does not record.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from opentelemetry import trace as trace_api
from opentelemetry.trace import Span, SpanKind

from .._base.overrides import ChecksOverrides
from ._conventions import OUTPUT
from ._json import JSONEncoder as JSONEncoder
from ._json import serialize as serialize
from ._memory_spans import MemorySpans
from ._options import REDACTED_VALUE as REDACTED_VALUE
from ._options import exports_to_langfuse
from ._span_writer import Attributes, guarded, live, merge
from ._switch import disabled

if TYPE_CHECKING:
    from ..types._agent_result import AgentResult
    from ..types.content import Message, Messages
    from ..types.event_loop import Metrics, StopReason, Usage
    from ..types.tools import ToolResult, ToolUse


class Tracer(ChecksOverrides, MemorySpans):
    """Writes spans to the global tracer provider, in the style that the environment asked for when it was built."""

    def __init__(self) -> None:
        silent = disabled()
        self.service_name = __name__
        self.tracer_provider = trace_api.NoOpTracerProvider() if silent else trace_api.get_tracer_provider()
        super().__init__(self.tracer_provider.get_tracer(__name__), silent)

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
        custom_trace_attributes: Attributes | None = None,
        tools_config: dict[str, Any] | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[Any] | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `invoke_agent <name>` under the current span.

        Args:
            messages: The prompt of this call.
            agent_name: Goes into the span's name, and into `gen_ai.agent.name`.
            model_id: Recorded as `gen_ai.request.model`.
            tools: The names of the agent's tools.
            custom_trace_attributes: Further attributes, which win over the built-in ones of the same name.
            tools_config: Their specs by name, which are recorded only if the environment opts in to tool definitions.
            system_prompt: The instructions as text.
            system_prompt_content: The instructions as blocks, which win over the text.
            **kwargs: Further attributes. Only strings, numbers and booleans are kept.
        """
        own = {"gen_ai.agent.name": agent_name, "gen_ai.request.model": model_id or None}
        own["gen_ai.agent.tools"] = serialize(tools) if tools else None
        if tools_config and self._options.tool_definitions:
            own["gen_ai.tool.definitions"] = serialize([_definition(*entry) for entry in tools_config.items()])
        span = self.open("invoke_agent", merge(own, custom_trace_attributes, kwargs), subject=agent_name)
        self._write_prompt(span, messages, system_prompt, system_prompt_content, of_agent=True)
        return span

    def end_agent_span(self, span: Span, response: AgentResult | None = None, error: Exception | None = None) -> None:
        """Close an agent's span with its answer and token counts, or with its error.

        Args:
            span: What the matching `start_*` method returned.
            response: The result, whose text, stop reason and token counts are recorded.
            error: What the work raised. It is recorded, and marks the span as failed.
        """
        if not live(span):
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
        custom_trace_attributes: Attributes | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `execute_event_loop_cycle`, for the cycle that `invocation_state` names.

        Args:
            invocation_state: Supplies the ids of this cycle and of the one before, and a parent span if none is given.
            messages: The history as the cycle begins.
            parent_span: The span to nest it under. By default, the current one.
            custom_trace_attributes: Further attributes, which win over the built-in ones of the same name.
            **kwargs: Further attributes. Only strings, numbers and booleans are kept.
        """
        own = {"event_loop.cycle_id": str(invocation_state.get("event_loop_cycle_id"))}
        if previous := invocation_state.get("event_loop_parent_cycle_id"):
            own["event_loop.parent_cycle_id"] = str(previous)
        span = self.open(
            "execute_event_loop_cycle",
            merge(own, custom_trace_attributes, kwargs),
            parent=parent_span or invocation_state.get("event_loop_parent_span"),
        )
        self._write_prompt(span, messages)
        return span

    def end_event_loop_cycle_span(
        self, span: Span, message: Message | None, tool_result_message: Message | None = None
    ) -> None:
        """Close a cycle's span, with its tool calls and their results if it had any.

        Args:
            span: What the matching `start_*` method returned.
            message: The model's reply. It is recorded only together with results.
            tool_result_message: The results of the calls in that reply.
        """
        if not live(span):
            return
        with self._closing(span):
            if message and tool_result_message:
                self._write.exchange(span, message, tool_result_message)

    def start_model_invoke_span(
        self,
        messages: Messages,
        parent_span: Span | None = None,
        model_id: str | None = None,
        custom_trace_attributes: Attributes | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[Any] | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `chat`, with all that the model is sent.

        Args:
            messages: The history that the model is sent.
            parent_span: The span to nest it under. By default, the current one.
            model_id: Recorded as `gen_ai.request.model`.
            custom_trace_attributes: Further attributes, which win over the built-in ones of the same name.
            system_prompt: The instructions as text.
            system_prompt_content: The instructions as blocks, which win over the text.
            **kwargs: Further attributes. Only strings, numbers and booleans are kept.
        """
        own = {"gen_ai.request.model": model_id or None}
        span = self.open("chat", merge(own, custom_trace_attributes, kwargs), parent=parent_span)
        self._write_prompt(span, messages, system_prompt, system_prompt_content)
        return span

    def end_model_invoke_span(
        self, span: Span, message: Message, usage: Usage, metrics: Metrics, stop_reason: StopReason
    ) -> None:
        """Close a model's span with its reply, tokens and timings.

        Args:
            span: What the matching `start_*` method returned.
            message: What the model wrote.
            usage: The tokens of this call alone.
            metrics: Its latency and its time to the first byte.
            stop_reason: Recorded as the finish reason.
        """
        if not live(span):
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
        custom_trace_attributes: Attributes | None = None,
        **kwargs: Any,
    ) -> Span:
        """Open `execute_tool <name>`, with the call's input.

        Args:
            tool: The id, the name and the input of the call.
            parent_span: The span to nest it under. By default, the current one.
            custom_trace_attributes: Further attributes, which win over the built-in ones of the same name.
            **kwargs: Further attributes, other than those that are None.
        """
        own = {"gen_ai.tool.call.id": tool["toolUseId"], "gen_ai.tool.name": tool["name"], **kwargs}
        span = self.open("execute_tool", merge(own, custom_trace_attributes), subject=tool["name"], parent=parent_span)
        if span.is_recording():
            with guarded():
                self._write.tool_call(span, tool)
        return span

    def end_tool_call_span(self, span: Span, tool_result: ToolResult | None, error: Exception | None = None) -> None:
        """Close a tool's span. An error result fails the span even if nothing was raised.

        Args:
            span: What the matching `start_*` method returned.
            tool_result: What the model is told, or None if the call has no result.
            error: What the work raised. It is recorded, and marks the span as failed.
        """
        if not live(span):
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
        self, task: str | Sequence[Any], instance: str, custom_trace_attributes: Attributes | None = None
    ) -> Span:
        """Open `invoke_<instance>`.

        Args:
            task: The text or the blocks that the run was given.
            instance: "graph" or "swarm".
            custom_trace_attributes: Further attributes, which win over the built-in ones of the same name.
        """
        span = self.open(f"invoke_{instance}", custom_trace_attributes or {}, kind=SpanKind.CLIENT)
        if span.is_recording():
            with guarded():
                self._write.task(span, task)
        return span

    def end_swarm_span(self, span: Span, result: str | None = None) -> None:
        """Note a Swarm's answer. The span stays open, for its owner to end.

        Args:
            span: What `start_multiagent_span` returned.
            result: The answer as text. With none, nothing is written.
        """
        if result:
            self._write.answer(span, result)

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
        with guarded():
            if (system_text, system_blocks) != (None, None):
                self._write.instructions(span, system_blocks or [{"text": system_text or ""}], of_agent=of_agent)
            self._write.history(span, messages)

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


# The span methods as they are defined here. One that is later found to differ has been wrapped by an instrumentor.
_OWN_METHODS = {(Tracer, name): method for name, method in vars(Tracer).items() if name.startswith(("start_", "end_"))}


@functools.cache
def get_tracer() -> Tracer:
    """The tracer that agents share."""
    return Tracer()


def _definition(name: str, spec: Attributes) -> dict[str, Any]:
    return {"name": name} | {key: spec.get(key) for key in ("description", "inputSchema", "outputSchema")}
