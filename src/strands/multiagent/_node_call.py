"""One visit to a node, from the hooks before it to the hooks after it. Graph and Swarm both run their nodes here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree, dumps, json_form
from ..hooks.events import AfterNodeCallEvent, BeforeNodeCallEvent
from ..interrupt._attempt import Attempt
from ..interrupt._question import BEFORE_NODE, HANDMADE, InterruptException
from ..interrupt._unknown import RETRY, SKIP, ask_what_happened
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
    """After `run`, the node has a result or its scope has open questions."""

    def __init__(self, run: TeamRun, node: Node) -> None:
        self._run = run
        self._scheduler = run.scheduler
        self._node = node
        self._record = run.state.record_of(node.node_id)
        self._asking = Attempt(run, self._record)
        self._body = NodeBody(run, self._record, node)
        self._started = self._paused = False

    async def run(self) -> None:
        run, record, known = self._run, self._record, self._run.state.interrupts
        if record.waiting_on and all(name in known and known[name].response is None for name in record.waiting_on):
            return await self._pause(None)
        record.waiting_on = ()
        run.check_may_go_on()
        try:
            result = await self._attempt()
            await (self._pause(result) if result is None or result.interrupts else self._finish(result))
        finally:
            if not (self._paused or run.revoked) and run.listens(AfterNodeCallEvent):
                await run.fire(self._event(AfterNodeCallEvent))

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
                with self._scheduler.lock:
                    self._scheduler.record_error(self._node, result)
                await self._run.show(MultiAgentNodeStopEvent(self._node.node_id, result))
            raise

    async def _start(self) -> None:
        node, record = self._node, self._record
        with self._scheduler.lock:
            self._scheduler.enter(node, afresh=not (record.journal or record.once))
        self._started = True
        kind = "multiagent" if isinstance(node.executor, MultiAgentBase) else "agent"
        await self._run.show(MultiAgentNodeStartEvent(node.node_id, kind))

    async def _admit(self) -> bool:
        """Run the hooks before the node, and tell whether no question bars its way."""
        run, attempt = self._run, self._asking
        cancel: bool | str = False
        if run.listens(BeforeNodeCallEvent):
            await run.fire(event := self._event(BeforeNodeCallEvent), attempt)
            cancel = event.cancel_node
        if cancel := attempt.refusal(BEFORE_NODE, HANDMADE) or (not attempt.raised and cancel):
            message = cancel if isinstance(cancel, str) else "node cancelled by user"
            attempt.report("cancelled")
            await run.show(MultiAgentNodeCancelEvent(self._node.node_id, message))
            raise NodeCancelled(message)
        attempt.warn_of_unread(BEFORE_NODE)
        return not attempt.must_wait(BEFORE_NODE)

    async def _execute(self) -> NodeResult | None:
        record = self._record
        # Only code that has paused on a child before is known to be written for a second pass.
        if record.in_flight and not (record.awaits_child and record.cascaded):
            try:
                if (result := self._settle_lost_outcome()) is not None:
                    return result
            except InterruptException:
                return None
        if _INPUT not in record.once:  # The journal knows a child by its prompt, and conditions may change their minds.
            record.once[_INPUT] = {"value": self._scheduler.prompt_for(self._node, self._run)}
        self._asking.report("started")
        return await self._body.execute(copy_tree(record.once[_INPUT]["value"]))

    def _settle_lost_outcome(self) -> NodeResult | None:
        record, name = self._record, self._node.node_id
        answer = ask_what_happened(
            Attempt(self._run, record, {"toolUseId": name, "name": name, "input": {}}), record.attempt
        )
        if answer == RETRY:
            record.attempt += 1
            record.in_flight = False
            return None
        if answer == SKIP:
            self._asking.report("unknown")
            return self._body.result_from(unknown_outcome(self._node))
        text = answer if isinstance(answer, str) else dumps(json_form(answer))
        reply = AgentResult("end_turn", {"role": "assistant", "content": [{"text": text}]}, EventLoopMetrics(), {})
        return self._body.result_from(reply)

    async def _pause(self, result: NodeResult | None) -> None:
        self._paused, name = True, self._node.node_id
        with self._scheduler.lock:
            for question in self._asking.own_questions():
                if len(question.path) == 1:  # Or nobody could tell which node it is about.
                    question._origin = question._origin._replace(path=[*question.path, name])
            questions = self._asking.pause()
            shows_result = self._scheduler.record_pause(self._node, result)
        if shows_result and result is not None:
            await self._run.show(MultiAgentNodeStopEvent(name, result))
        await self._run.show(MultiAgentNodeInterruptEvent(name, questions))

    async def _finish(self, result: NodeResult) -> None:
        run, record, state = self._run, self._record, self._run.state
        with self._scheduler.lock:
            for question in self._asking.own_questions():
                if (state.ledger.latest(question.id) or {}).get("outcome", "") in (None, "started"):
                    run.report(question.id, "succeeded" if result.status == Status.COMPLETED else "failed")
            state.forget(record, (question for question in state.questions_of(record) if question.response is None))
            state.records.pop(self._node.node_id, None)
            if self._scheduler.record(self._node, result):
                state.end_step()
            self._body.release()
        await run.commit()
        await run.show(MultiAgentNodeStopEvent(self._node.node_id, result))

    def _event(self, event_type: Any) -> Any:
        run = self._run
        return event_type(run.host, self._node.node_id, run.invocation_state, invocation_context=run.context)
