"""One call of a Graph or Swarm: the hooks around its steps, and the pause that it leaves or takes up."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.flow import fan_out, hand_out
from ..agent._resuming import explaining_conflicts, review_answer
from ..event_loop._session import store_of
from ..hooks.events import AfterMultiAgentInvocationEvent, BeforeMultiAgentInvocationEvent
from ..interrupt._answers import holds_answers
from ..interrupt._child import Runnable
from ..interrupt._question import Halt, Interrupt
from ..interrupt._records import records_lock
from ..telemetry._run_spans import start_team
from ..types.exceptions import ReplayError
from ._node_call import NodeCall, NodeCancelled
from ._results import MultiAgentResult, Status

if TYPE_CHECKING:
    from ..agent._gate import Gate
    from ..types._invocation_context import InvocationContext
    from ._node import Node
    from ._scheduler import Scheduler
    from ._team import Team

_TRACE = "traceparent"


class TeamRun(Runnable["Team[Any]", MultiAgentResult]):
    host: Team[Any]

    def __init__(
        self, scheduler: Scheduler, gate: Gate, shared: dict[str, Any], context: InvocationContext, *, streaming: bool
    ) -> None:
        team = scheduler.team
        session = store_of(team.session_manager)
        super().__init__(team, team.id, team._interrupt_state, team.hooks, gate.signal, session)
        self.scheduler = scheduler
        self.invocation_state = shared
        self.context = context
        self.streaming = streaming
        self._gate = gate

    async def call(self, prompt: Any) -> MultiAgentResult:
        with self._gate.entered(resumes=holds_answers(prompt)), explaining_conflicts(self):
            await self.load_session()
            return await self.execute(prompt)

    async def abandon(self, message: str | None, by: str | None) -> None:
        with self._gate.entered(resumes=True), explaining_conflicts(self):
            await self.load_session()
            await self.give_up(message, by)

    async def revoke_approvals(self, tool: str, by: str | None) -> None:
        with self._gate.entered(resumes=True):
            await self.load_session()
            await self.revoke_grants(tool, by)

    async def load_session(self) -> None:
        """Restore the team now, if its session is one that waits for the first call."""
        if self.session is not None:
            await self.session.restore(self.host)

    async def work(self, prompt: Any) -> MultiAgentResult:
        await self._fire(BeforeMultiAgentInvocationEvent)
        await self._take_up(prompt, goes_on=await self.accept(prompt))
        span = start_team(self.host, self.scheduler.kind, self.state.notes.get(_TRACE))
        try:
            result = await self._conclude(await self._proceed(), span and span.traceparent)
        except BaseException as error:
            if span is not None:
                span.end(None, error.error if isinstance(error, Halt) else error)
            raise
        if span is not None:
            span.end(result)
        return result

    async def visit(self, nodes: Sequence[Node]) -> None:
        """Run nodes side by side. In a resume, one that fails does not cut the others off in the middle of a tool."""
        failures: list[BaseException] = []

        async def visit_one(node: Node) -> None:
            try:
                await NodeCall(self, node).run()
            except (Exception, Halt) as error:
                if not self.policy.keeps_step_open:
                    raise
                failures.append(error)

        if len(nodes) == 1:
            await visit_one(nodes[0])
        else:
            await fan_out([partial(visit_one, node) for node in nodes], streaming=self.streaming)
        if failures:  # A refusal comes last: it would give up what a sibling may still be able to finish.
            raise min(failures, key=lambda error: isinstance(error, NodeCancelled))

    def check_may_go_on(self) -> None:
        self.raise_if_revoked()
        if self.signal.is_set():
            raise Halt(None)

    async def show(self, event: dict[str, Any]) -> None:
        if self.streaming:
            await hand_out(event)

    async def _take_up(self, prompt: Any, *, goes_on: bool) -> None:
        scheduler = self.scheduler
        if goes_on and scheduler.shelved is not None:
            scheduler.take_on(scheduler.read_state(scheduler.shelved), scheduler.shelved)
        elif not goes_on:
            picked_up = scheduler.restored and scheduler.pick_up(self)
            if not (picked_up or isinstance(prompt, (str, list))):
                raise TypeError(f"A task is text or a list of content blocks, not {prompt!r:.80}")
            await self._release(None)
            with records_lock:
                self.begin_afresh()
                if not picked_up:
                    scheduler.begin(prompt)
            self.mark_begun()
        scheduler.restored, scheduler.shelved = False, None
        self.host.state.invocation_context = self.context
        scheduler.start_clock()

    async def _proceed(self) -> Status | None:
        """Give the status that the steps end in, or None if a cancel has stopped them."""
        try:
            await self.commit()  # The answers, before anything acts on them.
            return await self.scheduler.proceed(self)
        except BaseException as error:
            if isinstance(error, Halt) and error.error is None and self.signal.is_set() and not self.revoked:
                return None
            await self._break_off(error)
            raise

    async def _break_off(self, error: BaseException) -> None:
        self.failed_for_good = isinstance(error, NodeCancelled)
        self.scheduler.stop_clock(Status.FAILED if isinstance(error, (Exception, Halt)) else Status.EXECUTING)
        if isinstance(error, asyncio.CancelledError) and self._reader_has_questions():
            self.scheduler.stop_clock(Status.INTERRUPTED)
            self.pause_for_closed_stream()
        elif self.failed_for_good or (self.state.interrupts and not self.state.is_live):
            await self._release(None)
            self.state.deactivate()
        if not self.revoked:
            await self._fire(AfterMultiAgentInvocationEvent)

    def _reader_has_questions(self) -> bool:
        has_paused_node = any(record.waiting_on for record in self.state.records.values())
        return self.streaming and self.caller is None and has_paused_node

    async def _conclude(self, status: Status | None, traceparent: Any) -> MultiAgentResult:
        state, scheduler, answers = self.state, self.scheduler, self.state.resume_answers
        if self.signal.is_set() and not self.policy.keeps_step_open and status != Status.COMPLETED:
            status = Status.FAILED
            scheduler.drop()
        if status == Status.FAILED:
            await self._release(None)
            if (
                self.policy.keeps_step_open
            ):  # Else the next task would repeat a failed node that a person has chosen to skip.
                scheduler.drop()
        with records_lock:
            scheduler.stop_clock(status or Status.FAILED)
            if status == Status.INTERRUPTED:
                self.mark_paused()
                state.notes.update({_TRACE: traceparent} if traceparent else {})
            elif status is not None:
                state.deactivate()
        result = scheduler.result_of(self.host.state)
        result.interrupts = state.open_questions() if status == Status.INTERRUPTED else []
        try:
            await self._fire(AfterMultiAgentInvocationEvent)
        except BaseException:
            state.resume_answers = answers  # The caller has seen no end, and may send them again.
            raise
        return result

    async def _release(self, message: str | None) -> None:
        """Give up what is left of a step that will never be taken up, so that its agents take prompts again."""
        if self.state.records:
            from ..interrupt._abandon import abandon

            await abandon(self.state, message)
            await self._release_broken_off(message)

    async def _release_broken_off(self, message: str | None) -> None:
        """A child that failed in the middle of its own resume is still waiting for the same answers."""
        for child in [child for record in self.state.records.values() for child in record.journal]:
            if (
                not (child.is_paused or child.is_finished)
                and child.last_run is not None
                and child.last_run.state.is_live
            ):
                await child.last_run.host.abandon_interrupts_async(message)

    async def _fire(self, event_type: Any) -> None:
        if self.listens(event_type):
            await self.fire(event_type(self.host, self.invocation_state, invocation_context=self.context))

    # What the pause mechanism asks of a runnable.

    @property
    def identity(self) -> list[str]:
        return [self.scheduler.kind, self.name]

    def tool_names(self) -> list[str]:
        return sorted(self.host.nodes)

    async def review_answer(self, question: Interrupt, response: Any, by: str | None) -> str | None:
        return await review_answer(self, question, response, by)

    async def close_step(self, message: str | None) -> None:
        await self._release_broken_off(message)
        self.scheduler.drop()
        self.scheduler.stop_clock(Status.FAILED)

    def capture(self) -> dict[str, Any]:
        return self.scheduler.dump()

    def restore(self, snapshot: dict[str, Any]) -> None:
        if self.parent is not None and self.parent.prepare_child is not None:
            self.parent.prepare_child()  # Another call of the same tool may have used the agents since.
        self.host.deserialize_state(snapshot)
        self.scheduler.restored = False  # Whether it goes on is for the journal to say.

    def dump_result(self, result: MultiAgentResult) -> dict[str, Any]:
        return self.scheduler.dump()

    async def replay(self, recorded: dict[str, Any], live: MultiAgentResult | None) -> MultiAgentResult:
        result = live or self.scheduler.result_of(self.scheduler.read_state(recorded))
        result.invocation_context = result.invocation_context or self.context
        return result

    def questions_in(self, result: MultiAgentResult) -> list[Interrupt]:
        return list(result.interrupts)

    def replay_error(self, message: str) -> Exception:
        return ReplayError(message)
