"""Running a node's executor once, as the body of a guarded step."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from .._base.flow import Emit, hand_out
from ..agent._as_tool import invokes_plainly
from ..agent.agent import Agent
from ..interrupt._lifecycle import CallEvent
from ..interrupt._question import Interrupt
from ..interrupt._step import Failed, GuardedStep, Paused, Returned, TimedOut
from ..types._agent_result import was_cut_off
from ..types._events import MultiAgentNodeStreamEvent, MultiAgentResultEvent
from ._custom import raise_questions, resume_with
from ._remote import is_remote_agent, remote_task_state, warn_if_task_failed
from ._results import MultiAgentResult, NodeResult, Status, no_metrics, no_usage
from .base import MultiAgentBase

if TYPE_CHECKING:
    from ..interrupt._records import CallRecord
    from ._node import Node
    from ._team_run import TeamRun


class NodeBody(GuardedStep[Any]):
    """The journal keeps the agents, Graphs and Swarms that run in here: the executor itself, or those that it calls."""

    run: TeamRun
    auto_cascade = True
    revokes_unless_returned = True
    _prompt: Any = None

    def __init__(self, run: TeamRun, record: CallRecord, node: Node) -> None:
        super().__init__(run, record)
        self.context = run.context
        self.timeout = run.host.node_timeout
        self._is_local = _is_local_runnable(node.executor)
        self.has_one_child = self._is_local or is_remote_agent(node.executor)
        self.repeatable = self.has_one_child
        self._node = node
        self._began = time.monotonic()

    async def execute(self, prompt: Any) -> NodeResult | None:
        """Give the node's result. If `raised` holds questions, that is its result so far, where it has one."""
        self._prompt = prompt
        match await self.take_step(hand_out if self.run.streaming else None):
            case Paused(value):
                value = value or await self._paused_outcome()
                return None if value is None else self.result_from(value)
            case Returned(value) | TimedOut(value) if value is not None:
                return self.result_from(value)
            case Failed(error):
                # In a resume it stays in flight: the same answers would run it again, and it may have had its effect.
                if not (isinstance(error, TimeoutError) or self.run.policy.keeps_step_open):
                    self.record.advance(CallEvent.STOP)
                raise error
            case _:
                raise TimeoutError(f"Node {self._node.node_id!r} execution timed out after {self.timeout}s")

    async def body(self, emit: Emit | None) -> Any:
        outcome = await self._call(resume_with(self, self._node) or self._prompt, emit)
        self.take_questions(outcome.interrupts)
        return outcome

    def take_questions(self, questions: list[Interrupt]) -> None:
        if questions and not self.raised and self.halted is None:
            raise_questions(self, self._node, questions)

    def pause_holds(self) -> bool:
        return bool(self.raised)

    def needs_stored_start(self) -> bool:
        return not self.repeatable

    def result_from(self, outcome: Any) -> NodeResult:
        result = NodeResult(outcome, round((time.monotonic() - self._began) * 1000), Status.FAILED, execution_count=1)
        if isinstance(outcome, Exception):
            return result
        if isinstance(outcome, MultiAgentResult):
            totals, result.execution_count = outcome, outcome.execution_count
            result.status = Status.FAILED if outcome.status == Status.FAILED else Status.COMPLETED
        elif (reason := outcome.stop_reason).startswith("limit_") or (reason == "cancelled" and self.signal.is_set()):
            totals, result.result = outcome.metrics, Exception(f"Node {self._node.node_id!r} stopped early: {reason}")
        elif was_cut_off(outcome) and self.run.scheduler.kind == "graph":  # A Swarm has no later node to protect.
            totals = outcome.metrics
        elif remote_task_state(outcome) == "unknown":
            totals, result.result = outcome.metrics, unknown_outcome(self._node)
        else:
            totals = outcome.metrics
            result.status = Status.COMPLETED
            warn_if_task_failed(self._node.node_id, outcome)
        result.accumulated_usage = {**no_usage(), **getattr(totals, "accumulated_usage", {})}
        result.accumulated_metrics = {**no_metrics(), **getattr(totals, "accumulated_metrics", {})}
        if self.raised:
            result.status, result.interrupts = Status.INTERRUPTED, self.raised.copy()
        return result

    def release(self) -> None:
        """Let a finished visit be freed at once. Left to the garbage collector, a large graph sets off full passes."""
        self.opened_journal = None
        self.record.journal = []

    async def _call(self, prompt: Any, emit: Emit | None) -> Any:
        run, executor = self.run, self._node.executor
        options: dict[str, Any] = {"invocation_context": run.context}
        if isinstance(executor, MultiAgentBase):
            arguments: tuple[Any, ...] = (prompt, run.invocation_state)
        else:
            arguments, options["invocation_state"] = (prompt,), run.invocation_state
        if self._is_local and not run.streaming and invokes_plainly(executor):
            return await executor.invoke_async(*arguments, **options)
        outcome, events = None, executor.stream_async(*arguments, **options)
        try:
            async for event in events:
                outcome = event.get("result", outcome) if isinstance(event, dict) else outcome
                if emit is not None:
                    await emit(MultiAgentNodeStreamEvent(self._node.node_id, event))
        finally:
            if hasattr(events, "aclose"):
                await events.aclose()
        if not (isinstance(outcome, MultiAgentResult) or hasattr(outcome, "stop_reason")):
            raise ValueError(
                f"Node {self._node.node_id!r} did not produce a result event with a MultiAgentResult or an "
                f"AgentResult; got {outcome!r:.80}"
            )
        return outcome

    async def _paused_outcome(self) -> Any:
        """A cascade leaves the executor before it has given its result, which readers of the stream still expect."""
        runs = (child.last_run for child in self.record.journal)
        outcome = next((run.final_result for run in runs if run and run.host is self._node.executor), None)
        if outcome is not None and self.run.streaming:
            event = MultiAgentResultEvent(outcome) if isinstance(outcome, MultiAgentResult) else {"result": outcome}
            await hand_out(MultiAgentNodeStreamEvent(self._node.node_id, event))
        return outcome


def unknown_outcome(node: Node) -> Exception:
    return Exception(f"Node {node.node_id!r} had started, and its outcome is unknown")


def _is_local_runnable(executor: Any) -> bool:
    from ._team import Team

    return issubclass(type(executor), (Agent, Team))  # Not `isinstance`, which a mock with a spec passes.
