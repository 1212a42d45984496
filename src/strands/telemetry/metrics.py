"""What an agent counts about itself. Always kept in memory, and exported too when a meter provider is installed."""

from __future__ import annotations

import itertools
import os
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ._instruments import MetricsClient as MetricsClient
from ._switch import metering_on

if TYPE_CHECKING:
    from ..types.content import Message
    from ..types.event_loop import Metrics, Usage
    from ..types.tools import ToolUse

__all__ = [
    "AgentInvocation",
    "EventLoopCycleMetric",
    "EventLoopMetrics",
    "MetricsClient",
    "ToolMetrics",
    "Trace",
    "metrics_to_string",
    "prompt_tokens",
]

_KEPT_INVOCATIONS = 1000
_TOKEN_KINDS = ("inputTokens", "outputTokens", "totalTokens", "cacheReadInputTokens", "cacheWriteInputTokens")


class _Ids:
    """Ids in the form of a version 4 UUID: a random start for the process, then a count."""

    def __init__(self) -> None:
        self.reseed()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.reseed)

    def reseed(self) -> None:
        noise = os.urandom(15).hex()
        self._stem = f"{noise[:8]}-{noise[8:12]}-4{noise[12:15]}-8{noise[15:18]}-"
        self._count = itertools.count(int(noise[18:29], 16))

    def take(self) -> str:
        return self._stem + next(self._count).to_bytes(6, "big").hex()


new_id = _Ids().take


class Trace:
    """A timed step of a run, with the steps inside it. It is plain data, unrelated to OpenTelemetry's spans.

    Args:
        name: What the step is, for display.
        parent_id: The `id` of the step that holds this one.
        start_time: In seconds since the epoch. The default is now.
        raw_name: A more exact name, which is shown in place of `name`.
        metadata: Further facts, such as a tool call's id.
        message: The message that the step produced.
    """

    def __init__(
        self,
        name: str,
        parent_id: str | None = None,
        start_time: float | None = None,
        raw_name: str | None = None,
        metadata: dict[str, Any] | None = None,
        message: Message | None = None,
    ) -> None:
        self.id = new_id()
        self.parent_id = parent_id
        self.children: list[Trace] = []
        self.name = name
        self.raw_name = raw_name
        self.message = message
        self.metadata = metadata or {}
        self.start_time = time.time() if start_time is None else start_time
        self.end_time: float | None = None

    def end(self, end_time: float | None = None) -> None:
        """Stop the clock, now unless a time is given.

        Args:
            end_time: In seconds since the epoch.
        """
        self.end_time = time.time() if end_time is None else end_time

    def duration(self) -> float | None:
        """Seconds that the step took, or None while it runs."""
        if self.end_time is None:
            return None
        return self.end_time - self.start_time

    def add_message(self, message: Message) -> None:
        """Keep the message that the step produced.

        Args:
            message: It replaces any earlier one.
        """
        self.message = message

    def add_child(self, child: Trace) -> None:
        """Note a step inside this one.

        Args:
            child: Appended to `children`. Its `parent_id` is not set for it.
        """
        self.children.append(child)

    def to_dict(self) -> dict[str, Any]:
        """The whole subtree as dicts."""
        plain = ("id", "name", "raw_name", "parent_id", "start_time", "end_time", "metadata", "message")
        return {key: getattr(self, key) for key in plain} | {
            "duration": self.duration(),
            "children": [step.to_dict() for step in self.children],
        }


@dataclass
class ToolMetrics:
    """Totals for one tool name.

    Attributes:
        tool: Its latest call.
        call_count: How many calls have finished.
        success_count: How many of them succeeded.
        error_count: How many of them failed.
        total_time: Seconds that they took together.
    """

    tool: ToolUse
    call_count: int = 0
    success_count: int = 0
    error_count: int = 0
    total_time: float = 0.0

    def add_call(
        self,
        tool: ToolUse,
        duration: float,
        success: bool,
        metrics_client: MetricsClient | None,
        attributes: dict[str, Any] | None = None,
    ) -> None:
        """Count a finished call, and export it if there is a client.

        Args:
            tool: The id, the name and the input of the call.
            duration: Seconds that it took.
            success: False counts it as an error.
            metrics_client: The instruments to record on, or None to count only here.
            attributes: Labels for the exported readings.
        """
        self.total_time += duration
        self.call_count += 1
        self.success_count += bool(success)
        self.error_count += not success
        self.tool = tool
        if metrics_client is not None:
            outcome = metrics_client.tool_success_count if success else metrics_client.tool_error_count
            for counter in (metrics_client.tool_call_count, outcome):
                counter.add(1, attributes)
            metrics_client.tool_duration.record(duration, attributes)


def _no_usage() -> Usage:
    return {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}


def _no_latency() -> Metrics:
    return {"latencyMs": 0}


@dataclass
class EventLoopCycleMetric:
    """The tokens of one cycle.

    Attributes:
        event_loop_cycle_id: The cycle's id, as in `invocation_state`.
        usage: Its token counts.
    """

    event_loop_cycle_id: str
    usage: Usage


@dataclass
class AgentInvocation:
    """The tokens of one invocation, in all and by cycle.

    Attributes:
        cycles: The tokens of each cycle, in order.
        usage: Their sum.
    """

    cycles: list[EventLoopCycleMetric] = field(default_factory=list)
    usage: Usage = field(default_factory=_no_usage)


def prompt_tokens(usage: Usage) -> int:
    """The size of the prompt, cached part included, whether or not the provider counts that part as input.

    Args:
        usage: The counts of one model call.
    """
    fresh = usage.get("inputTokens", 0)
    if usage.get("totalTokens") == fresh + usage.get("outputTokens", 0):
        return fresh
    return fresh + (usage.get("cacheReadInputTokens") or 0) + (usage.get("cacheWriteInputTokens") or 0)


@dataclass
class EventLoopMetrics:
    """Totals over an agent's life, with a record of each of its latest 900 to 1,000 invocations.

    Attributes:
        cycle_count: How many cycles have started.
        tool_metrics: The totals of each tool, by name.
        cycle_durations: Seconds that each recorded cycle took.
        agent_invocations: The tokens of each recorded invocation, the latest last.
        traces: The timed steps of each recorded cycle.
        accumulated_usage: The sum of all tokens.
        accumulated_metrics: The sum of the latencies that the model reported.
    """

    cycle_count: int = 0
    tool_metrics: dict[str, ToolMetrics] = field(default_factory=dict)
    cycle_durations: list[float] = field(default_factory=list)
    agent_invocations: list[AgentInvocation] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    accumulated_usage: Usage = field(default_factory=_no_usage)
    accumulated_metrics: Metrics = field(default_factory=_no_latency)

    _forgotten_seconds = 0.0

    @property
    def total_duration(self) -> float:
        """Seconds spent in all cycles."""
        return self._forgotten_seconds + sum(self.cycle_durations)

    @property
    def latest_agent_invocation(self) -> AgentInvocation | None:
        """The invocation that is running or ran last."""
        return next(reversed(self.agent_invocations), None)

    @property
    def latest_context_size(self) -> int | None:
        """Tokens in the last prompt, if the model reported them."""
        usage = self._last_usage_with("inputTokens")
        return None if usage is None else prompt_tokens(usage)

    @property
    def projected_context_size(self) -> int | None:
        """Tokens in the last prompt and its reply together: the least that the next prompt will hold."""
        usage = self._last_usage_with("inputTokens", "outputTokens")
        return None if usage is None else prompt_tokens(usage) + usage["outputTokens"]

    def reset_usage_metrics(self) -> None:
        """Begin the record of a new invocation. The accumulated totals go on."""
        if len(self.agent_invocations) >= _KEPT_INVOCATIONS:
            self._forget_oldest(_KEPT_INVOCATIONS // 10)
        self.agent_invocations.append(AgentInvocation())

    def start_cycle(self, attributes: dict[str, Any]) -> tuple[float, Trace]:
        """Begin a cycle, and return what `end_cycle` takes.

        Args:
            attributes: Labels for the exported readings. They have to include "event_loop_cycle_id".
        """
        self.cycle_count += 1
        trace = Trace(f"Cycle {self.cycle_count}")
        self.traces.append(trace)
        if not self.agent_invocations:
            self.reset_usage_metrics()
        self.agent_invocations[-1].cycles.append(EventLoopCycleMetric(attributes["event_loop_cycle_id"], _no_usage()))
        if metering_on():
            client = MetricsClient()
            for counter in (client.event_loop_cycle_count, client.event_loop_start_cycle):
                counter.add(1, attributes)
        return trace.start_time, trace

    def end_cycle(self, start_time: float, cycle_trace: Trace, attributes: dict[str, Any] | None = None) -> None:
        """Close a cycle's trace and note how long it took.

        Args:
            start_time: The first value that `start_cycle` returned.
            cycle_trace: The second.
            attributes: Labels for the exported readings.
        """
        cycle_trace.end_time = now = time.time()
        self.cycle_durations.append(now - start_time)
        if metering_on():
            client = MetricsClient()
            client.event_loop_cycle_duration.record(now - start_time, attributes)
            client.event_loop_end_cycle.add(1, attributes)

    def add_tool_usage(
        self, tool: ToolUse, duration: float, tool_trace: Trace, success: bool, message: Message | None = None
    ) -> None:
        """Count a finished tool call, and label and close its trace.

        Args:
            tool: The id, the name and the input of the call.
            duration: Seconds that it took.
            tool_trace: The step that was opened for the call.
            success: False counts it as an error.
            message: The message that holds its result, to keep on the trace.
        """
        name = tool.get("name", "unknown_tool")
        call_id = tool.get("toolUseId", "unknown")
        totals = self.tool_metrics.get(name)
        if totals is None:
            totals = self.tool_metrics[name] = ToolMetrics(tool)
        client = MetricsClient() if metering_on() else None
        totals.add_call(tool, duration, success, client, {"tool_name": name, "tool_use_id": call_id})

        tool_trace.raw_name = f"{name} - {call_id}"
        tool_trace.metadata["toolUseId"] = call_id
        tool_trace.metadata["tool_name"] = name
        if message is not None:
            tool_trace.message = message
        tool_trace.end()

    def update_usage(self, usage: Usage) -> None:
        """Add one model call's tokens to the agent's totals, the invocation's and the cycle's.

        Args:
            usage: The counts of that call alone.
        """
        invocation = self.agent_invocations[-1] if self.agent_invocations else None
        of_agent: Any = self.accumulated_usage
        of_invocation: Any = invocation.usage if invocation else {}
        of_cycle: Any = invocation.cycles[-1].usage if invocation and invocation.cycles else {}
        for kind in _TOKEN_KINDS:
            if (count := usage.get(kind)) is not None:
                of_agent[kind] = of_agent.get(kind, 0) + count
                of_invocation[kind] = of_invocation.get(kind, 0) + count
                of_cycle[kind] = of_cycle.get(kind, 0) + count
        if metering_on():
            _export(
                usage,
                inputTokens="event_loop_input_tokens",
                outputTokens="event_loop_output_tokens",
                cacheReadInputTokens="event_loop_cache_read_input_tokens",
                cacheWriteInputTokens="event_loop_cache_write_input_tokens",
            )

    def update_metrics(self, metrics: Metrics) -> None:
        """Add one model call's latency.

        Args:
            metrics: Its timings. The time to the first byte is exported, and not added up.
        """
        self.accumulated_metrics["latencyMs"] += metrics.get("latencyMs", 0)
        if metering_on():
            _export(metrics, latencyMs="event_loop_latency", timeToFirstByteMs="model_time_to_first_token")

    def get_summary(self) -> dict[str, Any]:
        """Everything recorded so far, as dicts and lists."""
        from ._report import summarize

        return summarize(self)

    def _forget_oldest(self, invocations: int) -> None:
        """Traces hold messages, so an agent that lives long would never let go of any."""
        cycles = sum(len(invocation.cycles) for invocation in self.agent_invocations[:invocations])
        self._forgotten_seconds += sum(self.cycle_durations[:cycles])
        del self.agent_invocations[:invocations], self.traces[:cycles], self.cycle_durations[:cycles]

    def _last_usage_with(self, *kinds: str) -> Usage | None:
        invocation = self.latest_agent_invocation
        if invocation is None or not invocation.cycles:
            return None
        usage = invocation.cycles[-1].usage
        return None if None in map(usage.get, kinds) else usage


def _export(readings: Any, **histograms: str) -> None:
    client = MetricsClient()
    for key, histogram in histograms.items():
        if (value := readings.get(key)) is not None:
            getattr(client, histogram).record(value)


def metrics_to_string(event_loop_metrics: EventLoopMetrics, allowed_names: set[str] | None = None) -> str:
    """Draw the metrics as a tree, for people to read.

    Args:
        event_loop_metrics: Normally `result.metrics`.
        allowed_names: Accepted, and has no effect.
    """
    from ._report import draw

    return draw(event_loop_metrics)
