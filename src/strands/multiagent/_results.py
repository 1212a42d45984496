"""What a node and a whole Graph or Swarm give back, and the stored form of both."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any

from ..interrupt import Interrupt
from ..types._agent_result import AgentResult
from ..types.event_loop import Metrics, Usage

if TYPE_CHECKING:
    from ..types._invocation_context import InvocationContext


class Status(Enum):
    """How far a node, a Graph or a Swarm has got."""

    PENDING = "pending"
    DISPATCHED = "dispatched"
    EXECUTING = "executing"
    COMPLETED = "completed"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


def no_usage() -> Usage:
    return {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}


def no_metrics() -> Metrics:
    return {"latencyMs": 0}


@dataclass
class NodeResult:
    """The outcome of a node's latest visit.

    Attributes:
        result: What the executor returned, or the error that it raised.
        execution_time: Milliseconds that the visit took.
        status: Whether it completed, failed or paused.
        accumulated_usage: The tokens that the executor reported.
        accumulated_metrics: The latency that its models reported.
        execution_count: 1 for an agent. For a nested Graph or Swarm, its own count.
        interrupts: The open questions, when `status` is INTERRUPTED.
    """

    result: AgentResult | MultiAgentResult | Exception
    execution_time: int = 0
    status: Status = Status.PENDING
    accumulated_usage: Usage = field(default_factory=no_usage)
    accumulated_metrics: Metrics = field(default_factory=no_metrics)
    execution_count: int = 0
    interrupts: list[Interrupt] = field(default_factory=list)

    def __str__(self) -> str:
        return str(self.result)

    def get_agent_results(self) -> list[AgentResult]:
        """Give the results of the agents in this node, at any depth."""
        if isinstance(self.result, MultiAgentResult):
            return [found for inner in self.result.results.values() for found in inner.get_agent_results()]
        return [] if isinstance(self.result, Exception) else [self.result]

    def to_dict(self) -> dict[str, Any]:
        """Give the stored form, in which an exception is only its message."""
        inner = self.result
        stored = {"type": "exception", "message": str(inner)} if isinstance(inner, Exception) else inner.to_dict()
        return {"result": stored, **_dump_figures(self)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> NodeResult:
        """Read the stored form. An error comes back as a plain `Exception` with its message.

        Args:
            data: What `to_dict` gave.

        Raises:
            TypeError: Its "result" is of no known type.
        """
        stored = data.get("result")
        kind = stored.get("type") if isinstance(stored, dict) else None
        if kind == "exception":
            return cls(Exception(data["result"].get("message", "")), **_read_figures(data))
        if kind not in ("agent_result", "multiagent_result"):
            raise TypeError(f"NodeResult.from_dict takes what to_dict gave, and this has the result {stored!r:.80}")
        reader = AgentResult if kind == "agent_result" else MultiAgentResult
        return cls(reader.from_dict(data["result"]), **_read_figures(data))


@dataclass
class MultiAgentResult:
    """The outcome of a call, with the latest result of each node that has one.

    Attributes:
        status: Whether the run completed, failed or paused. One that runs out of visits, turns or total time has
            FAILED, and raises nothing.
        results: The latest result of each node that has one, by its id.
        accumulated_usage: The tokens of the nodes, added up.
        accumulated_metrics: The latencies that the nodes' models reported, added up.
        execution_count: How many executions of nodes have ended.
        execution_time: Milliseconds of work. Time spent paused is left out.
        interrupts: The open questions, when `status` is INTERRUPTED.
        invocation_context: The usage of this call alone, with every token counted once.
    """

    status: Status = Status.PENDING
    results: dict[str, NodeResult] = field(default_factory=dict)
    accumulated_usage: Usage = field(default_factory=no_usage)
    accumulated_metrics: Metrics = field(default_factory=no_metrics)
    execution_count: int = 0
    execution_time: int = 0
    interrupts: list[Interrupt] = field(default_factory=list)
    invocation_context: InvocationContext | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        """Give the questions if there are any, else each node's text after its id."""
        if self.interrupts:
            return str([question.to_dict() for question in self.interrupts])
        texts = ((name, str(result).removesuffix("\n")) for name, result in self.results.items())
        return "\n".join(f"{name}: {text}" for name, text in texts if text)

    def to_dict(self) -> dict[str, Any]:
        """Give the stored form, as JSON data."""
        results = {name: result.to_dict() for name, result in self.results.items()}
        return {"type": "multiagent_result", "results": results, **_dump_figures(self)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> MultiAgentResult:
        """Read the stored form.

        Args:
            data: What `to_dict` gave.

        Raises:
            TypeError: Its "type" is not "multiagent_result".
        """
        if data.get("type") != "multiagent_result":
            raise TypeError(f"MultiAgentResult.from_dict: unexpected type {data.get('type')!r}")
        results = {name: NodeResult.from_dict(result) for name, result in data.get("results", {}).items()}
        return cls(results=results, **_read_figures(data))


def add_up(totals: Any, result: NodeResult) -> None:
    """Add a node's usage and latency to those of a state."""
    for kind, count in result.accumulated_usage.items():
        totals.accumulated_usage[kind] = totals.accumulated_usage.get(kind, 0) + (count or 0)
    totals.accumulated_metrics["latencyMs"] += result.accumulated_metrics.get("latencyMs", 0)


def dump_totals(holder: Any) -> dict[str, Any]:
    return {
        "accumulated_usage": {**holder.accumulated_usage},
        "accumulated_metrics": {**holder.accumulated_metrics},
        "execution_time": holder.execution_time,
    }


def read_totals(data: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "accumulated_usage": {**no_usage(), **data.get("accumulated_usage", {})},
        "accumulated_metrics": {**no_metrics(), **data.get("accumulated_metrics", {})},
        "execution_time": int(data.get("execution_time", 0)),
    }


def _dump_figures(result: NodeResult | MultiAgentResult) -> dict[str, Any]:
    return {
        "status": Status(result.status).value,
        **dump_totals(result),
        "execution_count": result.execution_count,
        "interrupts": [question.to_dict() for question in result.interrupts],
    }


def _read_figures(data: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "status": Status(data.get("status", "pending")),
        **read_totals(data),
        "execution_count": int(data.get("execution_count", 0)),
        "interrupts": [Interrupt(**fields) for fields in data.get("interrupts", ())],
    }
