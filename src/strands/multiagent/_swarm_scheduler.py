"""A Swarm runs in turns: one member works, and may name the next."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from ..interrupt._records import records_lock
from ..types._events import MultiAgentHandoffEvent
from ._handoff import briefing
from ._node_call import NodeCancelled
from ._results import NodeResult, Status, add_up, dump_totals
from ._scheduler import Scheduler, ids_of
from ._swarm_types import SharedContext, SwarmNode, SwarmResult, SwarmState

if TYPE_CHECKING:
    from ..types.content import ContentBlock
    from ._team_run import TeamRun
    from .swarm import Swarm

logger = logging.getLogger(__name__)

GUARDS = (
    "max_handoffs",
    "max_iterations",
    "execution_timeout",
    "repetitive_handoff_detection_window",
    "repetitive_handoff_min_unique_agents",
)


class SwarmScheduler(Scheduler):
    kind, status_field, starts_before_hooks = "swarm", "completion_status", False
    team: Swarm

    # The current member has had its turn. Its handoff takes effect after the hooks, which may still change it.
    _turn_is_over = True

    def begin(self, task: Any) -> None:
        swarm = self.team
        members = [node for node in swarm.nodes.values() if swarm.entry_point in (None, node.executor)]
        swarm.state = SwarmState(members[0], task, shared_context=swarm.shared_context)
        self._turn_is_over = False

    def clear(self) -> None:
        self.team.shared_context = SharedContext()
        self.team.state = SwarmState(None, "", shared_context=self.team.shared_context)
        self._turn_is_over = True

    def drop(self) -> None:
        with records_lock:
            self._turn_is_over, self.team.state.handoff_node = True, None

    def pick_up(self, run: TeamRun) -> bool:
        return self._within_limits()

    async def proceed(self, run: TeamRun) -> Status:
        state = self.team.state
        while state.current_node is not None:
            if not self._turn_is_over:
                if not (run.state.records or self._within_limits()) or not await self._turn(state.current_node, run):
                    self.drop()
                    return Status.FAILED
                if not self._turn_is_over:
                    return Status.INTERRUPTED
            if self._has_failed(state.current_node):
                return Status.FAILED
            if state.handoff_node is None:
                break
            event = MultiAgentHandoffEvent([str(state.current_node)], [str(state.handoff_node)], state.handoff_message)
            with records_lock:
                state.current_node, state.handoff_node, self._turn_is_over = state.handoff_node, None, False
            await run.show(event)
        return Status.COMPLETED

    async def _turn(self, node: SwarmNode, run: TeamRun) -> bool:
        """Tell whether the turn went without an error. One that a resume can get over is raised instead."""
        state, was_begun = self.team.state, bool(run.state.records)
        before = state.handoff_node, state.handoff_message, copy_tree(state.shared_context.context)
        try:
            await run.visit([node])
        except BaseException as error:
            is_nodes_own = node.node_id in state.results and state.results[node.node_id].result is error
            ends_run = (
                isinstance(error, NodeCancelled) or not run.policy.keeps_step_open or (is_nodes_own and not was_begun)
            )
            if isinstance(error, Exception) and ends_run:
                trace = None if isinstance(error, NodeCancelled) else error  # A refusal is no fault.
                logger.error("Swarm %r stops at %r: %s", self.team.id, node.node_id, error, exc_info=trace)
                self._take_back(*before)
                return False
            if not run.policy.keeps_step_open and run.caller is None:  # Nothing keeps the turn, so it would start over.
                self._take_back(*before)
            raise
        return True

    def _has_failed(self, node: SwarmNode) -> bool:
        result = self.team.state.results.get(node.node_id)
        return result is None or result.status != Status.COMPLETED

    def _take_back(self, target: SwarmNode | None, message: str | None, notes: dict[str, Any]) -> None:
        state = self.team.state
        with records_lock:
            if not self._turn_is_over:
                state.handoff_node, state.handoff_message, state.shared_context.context = target, message, notes

    def enter(self, node: SwarmNode, *, afresh: bool) -> None:
        if afresh:
            node.reset_executor_state()

    def prompt_for(self, node: SwarmNode, run: TeamRun) -> list[ContentBlock]:
        return briefing(self.team, node)

    def record(self, node: SwarmNode, result: NodeResult) -> bool:
        state = self.team.state
        self.record_pause(node, result)
        if result.status == Status.COMPLETED:
            state.node_history.append(node)
        else:
            state.handoff_node = None
        if state.handoff_node is None:
            state.handoff_message = None
        self._turn_is_over = True
        return True

    def record_pause(self, node: SwarmNode, result: NodeResult | None) -> bool:
        if result is not None:
            self.team.state.results[node.node_id] = result
            add_up(self.team.state, result)
        return True

    def result_of(self, state: SwarmState) -> SwarmResult:
        return SwarmResult(
            state.completion_status,
            state.results.copy(),
            **dump_totals(state),
            execution_count=len(state.node_history),
            invocation_context=state.invocation_context,
            node_history=state.node_history.copy(),
        )

    def _within_limits(self) -> bool:
        swarm = self.team
        goes_on, reason = swarm.state.should_continue(**{name: getattr(swarm, name) for name in GUARDS})
        if not goes_on:
            logger.warning("Swarm %r stops: %s", swarm.id, reason)
        return goes_on

    # The stored form

    def dump_progress(self, internal: dict[str, Any]) -> dict[str, Any]:
        state = self.team.state
        due, target = (state.handoff_node, None) if self._turn_is_over else (state.current_node, state.handoff_node)
        if self._turn_is_over and due is None and state.current_node is not None:
            internal["last_turn"] = state.current_node.node_id
        return {
            "node_history": ids_of(state.node_history),
            "next_nodes_to_execute": [] if due is None else [due.node_id],
            "context": {
                "shared_context": copy_tree(state.shared_context.context),
                "handoff_node": target and target.node_id,
                "handoff_message": state.handoff_message,
            },
        }

    def read_state(self, payload: Mapping[str, Any]) -> SwarmState:
        context, last = payload.get("context", {}), payload.get("_internal_state", {}).get("last_turn")
        current = next(iter(payload.get("next_nodes_to_execute", ())), last)
        return SwarmState(
            self._member(current),
            **self.read_common(payload),
            shared_context=SharedContext(copy_tree(context.get("shared_context") or {})),
            node_history=self.nodes(payload.get("node_history", ())),
            handoff_node=self._member(context.get("handoff_node")),
            handoff_message=context.get("handoff_message"),
        )

    def take_on(self, state: SwarmState, payload: Mapping[str, Any]) -> None:
        self.team.state, self.team.shared_context = state, state.shared_context
        self._turn_is_over = not payload.get("next_nodes_to_execute")

    def is_unfinished(self, payload: Mapping[str, Any]) -> bool:
        return payload["status"] in ("executing", "interrupted") and bool(payload.get("next_nodes_to_execute"))

    def _member(self, name: str | None) -> SwarmNode | None:
        return None if name is None else self.nodes([name])[0]
