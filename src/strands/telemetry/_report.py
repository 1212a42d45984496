"""`EventLoopMetrics` as a summary for programs, and as a tree for people."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .metrics import EventLoopMetrics, ToolMetrics, Trace

_Node = tuple[str, list["_Node"]]


def summarize(metrics: "EventLoopMetrics") -> dict[str, Any]:
    """Build the value of `get_summary()`."""
    seconds = metrics.total_duration
    return dict(  # noqa: C408
        total_cycles=metrics.cycle_count,
        total_duration=seconds,
        average_cycle_time=_mean(seconds, metrics.cycle_count),
        tool_usage={name: _tool_summary(totals) for name, totals in metrics.tool_metrics.items()},
        traces=[cycle.to_dict() for cycle in metrics.traces],
        accumulated_usage=metrics.accumulated_usage,
        accumulated_metrics=metrics.accumulated_metrics,
        agent_invocations=list(map(asdict, metrics.agent_invocations)),
    )


def draw(metrics: "EventLoopMetrics") -> str:
    """Build the value of `metrics_to_string()`."""
    seconds = metrics.total_duration
    tokens = ", ".join(f"{kind}={count}" for kind, count in metrics.accumulated_usage.items())
    sections: list[_Node] = [
        (f"Cycles: {metrics.cycle_count} in {seconds:.3f}s, {_mean(seconds, metrics.cycle_count):.3f}s each", []),
        (f"Tokens: {tokens}", []),
        (f"Model latency: {metrics.accumulated_metrics['latencyMs']}ms", []),
        ("Tools", [_tool_node(name, totals) for name, totals in metrics.tool_metrics.items()]),
        ("Steps", [_step_node(cycle) for cycle in metrics.traces]),
    ]
    return "\n".join(["Event Loop Metrics Summary:", *_branches(sections, "")])


def _mean(total: float, count: int) -> float:
    return total / count if count else 0


def _tool_summary(totals: "ToolMetrics") -> dict[str, Any]:
    call = totals.tool
    stats = {key: getattr(totals, key) for key in ("call_count", "success_count", "error_count", "total_time")}
    stats["average_time"] = _mean(totals.total_time, totals.call_count)
    stats["success_rate"] = _mean(totals.success_count, totals.call_count)
    latest = {"tool_use_id": call.get("toolUseId"), "name": call.get("name"), "input_params": call.get("input", {})}
    return {"tool_info": latest, "execution_stats": stats}


def _tool_node(name: str, totals: "ToolMetrics") -> _Node:
    return f"{name}: calls={totals.call_count}, errors={totals.error_count}, {totals.total_time:.3f}s in all", []


def _step_node(step: "Trace") -> _Node:
    seconds = step.duration()
    took = "unfinished" if seconds is None else f"{seconds:.4f}s"
    return f"{step.raw_name or step.name}: {took}", [_step_node(child) for child in step.children]


def _branches(nodes: list[_Node], margin: str) -> Iterator[str]:
    for position, (label, children) in enumerate(nodes, 1):
        fork, below = ("└─ ", "   ") if position == len(nodes) else ("├─ ", "│  ")
        yield margin + fork + label
        yield from _branches(children, margin + below)
