"""One visit to a node, from the hooks before it to the hooks after it. Graph and Swarm both run their nodes here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from .._base.codec import copy_tree, dumps, json_form
from ..hooks.events import AfterNodeCallEvent, BeforeNodeCallEvent
from ..interrupt._attempt import Attempt
from ..interrupt._question import BEFORE_NODE, HANDMADE, REPLAY_DIVERGED, InterruptException
from ..interrupt._records import records_lock
from ..interrupt._unknown import SKIP, check_earlier_attempt
from ..telemetry.metrics import EventLoopMetrics
from ..types._agent_result import AgentResult
from ..types._events import (
    MultiAgentNodeCancelEvent,
    MultiAgentNodeInterruptEvent,
    MultiAgentNodeStartEvent,
    MultiAgentNodeStopEvent,
)
from ._node_body import NodeBody, unknown_outcome
from ._results import NodeResult, Status
from .base import MultiAgentBase

if TYPE_CHECKING:
    from ._node import Node
    from ._team_run import TeamRun

_INPUT = "input"


class NodeCancelled(RuntimeError):
    """A hook or a person has refused a node. Unlike other errors, this ends a resume for good."""


class NodeCall:
    """After `run`, the node has a result or its call record has open questions."""

    def __init__(self, run: TeamRun, node: Node) -> None:
        self._run = run
        self._scheduler = run.scheduler
        self._node = node
        self._record = run.state.record_of(node.node_id)
        self._hook_attempt = Attempt(run, self._record)
        self._body = NodeBody(run, self._record, node)
        self._started = self._paused = False

    async def run(self) -> None:
        run = self._run
        record = self._record
        if run.state.still_waits(record, has_new_answers=run.has_new_answers):
            return await self._pause(None)
        record.waiting_on = ()
        run.check_may_go_on()
        try:
            result = await self._attempt()
            await (self._pause(result) if result is None or result.interrupts else self._finish(result))
        finally:
            if not (self._paused or run.revoked) and run.listens(AfterNodeCallEvent):
                await run.fire(self._event(AfterNodeCallEvent))
        if self._body.cancel_from_above is not None:  # The node swallowed it.
            raise self._body.cancel_from_above

    async def _attempt(self) -> NodeResult | None:
        try:
            if self._scheduler.starts_before_hooks:
                await self._start()
            if not await self._admit():
                return None
            if not self._started:
                await self._start()
            return await self._execute()
        except Exception as error:
            if self._started:
                result = self._body.result_from(error)
                with records_lock:
                    self._scheduler.record_error(self._node, result)
                await self._run.show(MultiAgentNodeStopEvent(self._node.node_id, result))
            raise

    async def _start(self) -> None:
        node, record = self._node, self._record
        with records_lock:
            self._scheduler.enter(node, afresh=not (record.journal or record.once))
        self._started = True
        kind = "multiagent" if isinstance(node.executor, MultiAgentBase) else "agent"
        await self._run.show(MultiAgentNodeStartEvent(node.node_id, kind))

    async def _admit(self) -> bool:
        """Run the hooks before the node, and tell whether no question bars its way."""
        run, attempt = self._run, self._hook_attempt
        cancel: bool | str = False
        if run.listens(BeforeNodeCallEvent):
            await run.fire(event := self._event(BeforeNodeCallEvent), attempt)
            cancel = event.cancel_node
        if cancel := attempt.refusal(BEFORE_NODE, HANDMADE, REPLAY_DIVERGED) or (not attempt.raised and cancel):
            await self._cancel(cancel if isinstance(cancel, str) else "node cancelled by user")
        attempt.warn_of_unread(BEFORE_NODE)
        return not attempt.must_wait(BEFORE_NODE)

    async def _cancel(self, message: str) -> NoReturn:
        self._hook_attempt.report("cancelled")
        await self._run.show(MultiAgentNodeCancelEvent(self._node.node_id, message))
        raise NodeCancelled(message)

    async def _execute(self) -> NodeResult | None:
        record = self._record
        try:
            if (result := self._settle_earlier_attempt()) is not None:
                return result
        except InterruptException:
            return None
        if _INPUT not in record.once:  # The journal knows a child by its prompt, and conditions may change their minds.
            record.once[_INPUT] = {"value": self._scheduler.prompt_for(self._node, self._run)}
        self._hook_attempt.report("started")
        result = await self._body.execute(copy_tree(record.once[_INPUT]["value"]))
        if (rejection := self._body.refusal(REPLAY_DIVERGED)) is not None:
            await self._cancel(rejection)
        return result

    def _settle_earlier_attempt(self) -> NodeResult | None:
        """Give the result that a person has put in the place of a lost one, or None if the node may run."""
        name = self._node.node_id
        attempt = Attempt(self._run, self._record, {"toolUseId": name, "name": name, "input": {}})
        # Only code that has paused on a child before is known to be written for a second attempt.
        answer = check_earlier_attempt(attempt, may_enter_again=self._record.cascaded)
        if answer is None:
            return None
        if answer == SKIP:
            self._hook_attempt.report("unknown")
            return self._body.result_from(unknown_outcome(self._node))
        text = answer if isinstance(answer, str) else dumps(json_form(answer))
        reply = AgentResult("end_turn", {"role": "assistant", "content": [{"text": text}]}, EventLoopMetrics(), {})
        return self._body.result_from(reply)

    async def _pause(self, result: NodeResult | None) -> None:
        self._paused, name = True, self._node.node_id
        with records_lock:
            for question in self._hook_attempt.own_questions():
                if len(question.path) == 1:  # Or nobody could tell which node it is about.
                    question._origin = question._origin._replace(path=[*question.path, name])
            questions = self._hook_attempt.pause()
            shows_result = self._scheduler.record_pause(self._node, result)
        if shows_result and result is not None:
            await self._run.show(MultiAgentNodeStopEvent(name, result))
        await self._run.show(MultiAgentNodeInterruptEvent(name, questions))

    async def _finish(self, result: NodeResult) -> None:
        run, record, state = self._run, self._record, self._run.state
        with records_lock:
            for question in self._hook_attempt.own_questions():
                if (state.ledger.latest(question.id) or {}).get("outcome", "") in (None, "started"):
                    run.report(question.id, "succeeded" if result.status == Status.COMPLETED else "failed")
            state.forget(record, (question for question in state.questions_of(record) if question.response is None))
            state.close_record(self._node.node_id)
            if self._scheduler.record(self._node, result):
                state.end_step()
            self._body.release()
        await run.commit()
        await run.show(MultiAgentNodeStopEvent(self._node.node_id, result))

    def _event(self, event_type: Any) -> Any:
        run = self._run
        return event_type(run.host, self._node.node_id, run.invocation_state, invocation_context=run.context)
