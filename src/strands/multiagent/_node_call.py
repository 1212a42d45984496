"""One visit to a node, from the hooks before it to the hooks after it. Graph and Swarm both run their nodes here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree, dumps, json_form
from ..hooks.events import AfterNodeCallEvent, BeforeNodeCallEvent
from ..interrupt._pass import Pass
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
        self._course = run.course
        self._node = node
        self._scope = run.state.scope(node.node_id)
        self._asking = Pass(run, self._scope)
        self._body = NodeBody(run, self._scope, node)
        self._started = self._paused = False

    async def run(self) -> None:
        run, scope, known = self._run, self._scope, self._run.state.interrupts
        if scope.waiting_on and all(name in known and known[name].response is None for name in scope.waiting_on):
            return await self._pause(None)
        scope.waiting_on = ()
        run.check_may_go_on()
        try:
            result = await self._attempt()
            await (self._pause(result) if result is None or result.interrupts else self._finish(result))
        finally:
            if not (self._paused or run.revoked) and run.listens(AfterNodeCallEvent):
                await run.fire(self._event(AfterNodeCallEvent))

    async def _attempt(self) -> NodeResult | None:
        try:
            if self._course.starts_before_hooks:
                await self._start()
            if not await self._admit():
                return None
            if not self._started:
                await self._start()
            return await self._execute()
        except Exception as error:
            if self._started:
                result = self._body.result_from(error)
                with self._course.lock:
                    self._course.record_error(self._node, result)
                await self._run.show(MultiAgentNodeStopEvent(self._node.node_id, result))
            raise

    async def _start(self) -> None:
        node, scope = self._node, self._scope
        with self._course.lock:
            self._course.enter(node, afresh=not (scope.journal or scope.once))
        self._started = True
        kind = "multiagent" if isinstance(node.executor, MultiAgentBase) else "agent"
        await self._run.show(MultiAgentNodeStartEvent(node.node_id, kind))

    async def _admit(self) -> bool:
        """Run the hooks before the node, and tell whether no question bars its way."""
        run, asking = self._run, self._asking
        cancel: bool | str = False
        if run.listens(BeforeNodeCallEvent):
            await run.fire(event := self._event(BeforeNodeCallEvent), asking)
            cancel = event.cancel_node
        if cancel := asking.refusal(BEFORE_NODE, HANDMADE) or (not asking.raised and cancel):
            message = cancel if isinstance(cancel, str) else "node cancelled by user"
            asking.report("cancelled")
            await run.show(MultiAgentNodeCancelEvent(self._node.node_id, message))
            raise NodeCancelled(message)
        asking.warn_of_unread(BEFORE_NODE)
        return not asking.must_wait(BEFORE_NODE)

    async def _execute(self) -> NodeResult | None:
        scope = self._scope
        # Only code that has paused on a child before is known to be written for a second pass.
        if scope.in_flight and not (scope.awaits_child and scope.cascaded):
            try:
                if (result := self._settle_lost_outcome()) is not None:
                    return result
            except InterruptException:
                return None
        if _INPUT not in scope.once:  # The journal knows a child by its prompt, and conditions may change their minds.
            scope.once[_INPUT] = {"value": self._course.prompt_for(self._node, self._run)}
        self._asking.report("started")
        return await self._body.execute(copy_tree(scope.once[_INPUT]["value"]))

    def _settle_lost_outcome(self) -> NodeResult | None:
        scope, name = self._scope, self._node.node_id
        answer = ask_what_happened(
            Pass(self._run, scope, {"toolUseId": name, "name": name, "input": {}}), scope.attempt
        )
        if answer == RETRY:
            scope.attempt += 1
            scope.in_flight = False
            return None
        if answer == SKIP:
            self._asking.report("unknown")
            return self._body.result_from(unknown_outcome(self._node))
        text = answer if isinstance(answer, str) else dumps(json_form(answer))
        reply = AgentResult("end_turn", {"role": "assistant", "content": [{"text": text}]}, EventLoopMetrics(), {})
        return self._body.result_from(reply)

    async def _pause(self, result: NodeResult | None) -> None:
        self._paused, name = True, self._node.node_id
        with self._course.lock:
            for question in self._asking.own_questions():
                if len(question.path) == 1:  # Or nobody could tell which node it is about.
                    question._origin = question._origin._replace(path=[*question.path, name])
            questions = self._asking.pause()
            shows_result = self._course.record_pause(self._node, result)
        if shows_result and result is not None:
            await self._run.show(MultiAgentNodeStopEvent(name, result))
        await self._run.show(MultiAgentNodeInterruptEvent(name, questions))

    async def _finish(self, result: NodeResult) -> None:
        run, scope, state = self._run, self._scope, self._run.state
        with self._course.lock:
            for question in self._asking.own_questions():
                if (state.ledger.latest(question.id) or {}).get("outcome", "") in (None, "started"):
                    run.report(question.id, "succeeded" if result.status == Status.COMPLETED else "failed")
            state.forget(scope, (question for question in state.questions_of(scope) if question.response is None))
            state.scopes.pop(self._node.node_id, None)
            if self._course.record(self._node, result):
                state.end_step()
            self._body.release()
        await run.commit()
        await run.show(MultiAgentNodeStopEvent(self._node.node_id, result))

    def _event(self, event_type: Any) -> Any:
        run = self._run
        return event_type(run.host, self._node.node_id, run.invocation_state, invocation_context=run.context)
