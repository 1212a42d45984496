"""Running a node's executor once, inside the node's scope."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING, Any

from .._base.cancel import CancelToken, Stopped, until_cancelled
from .._base.flow import hand_out
from ..agent._as_tool import invokes_plainly
from ..agent.agent import Agent
from ..interrupt._attempt import Attempt, current_attempt, reset_variable
from ..interrupt._question import Interrupt, questions_in
from ..types._agent_result import was_cut_off
from ..types._events import MultiAgentNodeStreamEvent, MultiAgentResultEvent
from ._custom import raise_questions, resume_with
from ._remote import is_remote_agent, remote_task_state
from ._results import MultiAgentResult, NodeResult, Status, no_metrics, no_usage
from .base import MultiAgentBase

if TYPE_CHECKING:
    from ..interrupt._records import CallRecord
    from ._node import Node
    from ._team_run import TeamRun


class NodeBody(Attempt):
    """The journal keeps the agents, Graphs and Swarms that run in here: the executor itself, or those that it calls."""

    run: TeamRun
    auto_cascade = True

    def __init__(self, run: TeamRun, record: CallRecord, node: Node) -> None:
        super().__init__(run, record)
        self.context = run.context
        self._is_local = _is_local_runnable(node.executor)
        self.repeatable = self.has_one_child = self._is_local or is_remote_agent(node.executor)
        self._node = node
        self._began = time.monotonic()

    async def execute(self, prompt: Any) -> NodeResult | None:
        """Give the node's result. If `raised` holds questions, that is its result so far, where it has one."""
        await self._record_start()
        self.task = asyncio.current_task()
        token, outcome = current_attempt.set(self), None
        try:
            outcome = await self._within_timeout(resume_with(self, self._node) or prompt)
            questions = outcome.interrupts
        except BaseException as error:
            questions = self._ended_by(error)
        finally:
            reset_variable(token)
            self._close(for_good=outcome is not None and not self.raised)
        if self.halted is not None:
            raise self.halted
        if questions and not self.raised:
            raise_questions(self, self._node, questions)
        if self.raised:
            self.record.in_flight = False
            outcome = outcome or await self._paused_outcome()
        return None if outcome is None else self.result_from(outcome)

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
            totals, result.status = outcome.metrics, Status.COMPLETED
        result.accumulated_usage = {**no_usage(), **getattr(totals, "accumulated_usage", {})}
        result.accumulated_metrics = {**no_metrics(), **getattr(totals, "accumulated_metrics", {})}
        if self.raised:
            result.status, result.interrupts = Status.INTERRUPTED, self.raised.copy()
        return result

    def release(self) -> None:
        """Let a finished visit be freed at once. Left to the garbage collector, a large graph sets off full passes."""
        self.opened_journal, self.record.journal = None, []

    async def _record_start(self) -> None:
        record = self.record
        if self.repeatable:
            return
        was_in_flight, record.in_flight = record.in_flight, True
        try:
            await self.run.commit()
        except BaseException:
            record.in_flight = was_in_flight
            raise

    def _ended_by(self, error: BaseException) -> list[Interrupt]:
        """A cascade or a halt holds even if the node's code has turned it into another error."""
        if questions := questions_in(error):
            return questions
        if isinstance(error, Exception) and (self.raised or self.halted):
            return []
        # In a resume it stays in flight: the same answers would run it again, and it may have had its effect.
        if isinstance(error, Exception) and not isinstance(error, TimeoutError) and not self.run.resuming:
            self.record.in_flight = False
        raise error

    async def _within_timeout(self, prompt: Any) -> Any:
        seconds = self.run.host.node_timeout
        if seconds is None:
            return await self._call(prompt)
        alarm = CancelToken()
        timer = asyncio.get_running_loop().call_later(seconds, alarm.set)
        try:
            return await until_cancelled(self._call(prompt), alarm)
        except Stopped:
            raise TimeoutError(f"Node {self._node.node_id!r} execution timed out after {seconds}s") from None
        finally:
            timer.cancel()

    async def _call(self, prompt: Any) -> Any:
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
                if run.streaming:
                    await hand_out(MultiAgentNodeStreamEvent(self._node.node_id, event))
        except asyncio.CancelledError as cancel:
            self.note_cancelled(cancel)
            raise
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

    def _close(self, *, for_good: bool) -> None:
        self.over, self.revoked = True, not for_good
        if self.revoked and self.opened_journal is not None:
            self.opened_journal.revoke()


def unknown_outcome(node: Node) -> Exception:
    return Exception(f"Node {node.node_id!r} had started, and its outcome is unknown")


def _is_local_runnable(executor: Any) -> bool:
    from ._team import Team

    return issubclass(type(executor), (Agent, Team))  # Not `isinstance`, which a mock with a spec passes.
