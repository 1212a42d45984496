"""A Graph runs in waves: the nodes that are due run side by side, and their edges make the next wave."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..interrupt._records import records_lock
from ..types._events import MultiAgentHandoffEvent
from ._graph_types import GraphEdge, GraphNode, GraphResult, GraphState
from ._results import NodeResult, Status, add_up, dump_totals
from ._scheduler import Scheduler, ids_of

if TYPE_CHECKING:
    from ..types.content import ContentBlock
    from ._team_run import TeamRun
    from .graph import Graph

logger = logging.getLogger(__name__)

_NODE_SETS = ("completed_nodes", "failed_nodes", "interrupted_nodes")


class GraphScheduler(Scheduler):
    kind, status_field, starts_before_hooks = "graph", "status", True
    team: Graph

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._wave: list[GraphNode] = []
        self._done: dict[GraphNode, None] = {}
        self._dropped = False
        self._index()

    def begin(self, task: Any) -> None:
        self._index()  # The graph's attributes are public, and may have been edited.
        self.team.state = GraphState(task, **self._layout())
        self._set_wave(self.team.state.entry_points)

    def clear(self) -> None:
        self.team.state = GraphState()
        self._set_wave([])

    def drop(self) -> None:
        with records_lock:
            self._set_wave([])
            self.team.state.interrupted_nodes.clear()
            self._dropped = True

    def pick_up(self, run: TeamRun) -> bool:
        state = self.team.state
        state.invocation_context = run.context
        due = self._unfinished()
        retried = [node for node in self._in_order(state.failed_nodes) if node not in due]
        self._wave += [node for node in retried if node not in self._done]
        for node in retried:
            self._done.pop(node, None)
        return self._within_limits() and bool(due or retried or self._successors(run))

    async def proceed(self, run: TeamRun) -> Status:
        while self._wave:
            if not (self._done or run.state.records or self._within_limits()):
                return Status.FAILED
            due = self._unfinished()
            self._wave = [*self._done, *due]
            await run.visit(due)
            if len(self._done) < len(self._wave):
                return Status.INTERRUPTED
            finished, following = self._wave, self._successors(run)
            self._set_wave(following)
            if following:
                await run.show(MultiAgentHandoffEvent(ids_of(finished), ids_of(following)))
        return Status.FAILED if self.team.state.failed_nodes else Status.COMPLETED

    def enter(self, node: GraphNode, *, afresh: bool) -> None:
        state = self.team.state
        if afresh and self.team.reset_on_revisit and node in state.completed_nodes:
            node.reset_executor_state()
            state.completed_nodes.discard(node)
        state.failed_nodes.discard(node)
        state.interrupted_nodes.discard(node)
        node.execution_status = Status.EXECUTING

    def prompt_for(self, node: GraphNode, run: TeamRun) -> list[ContentBlock]:
        """Custom nodes take these blocks apart, so their labels are upstream's."""
        state = self.team.state
        sources = dict.fromkeys(edge.from_node.node_id for edge in self._open(self._incoming.get(node, ()), run))
        task: list[Any] = [{"text": state.task}] if isinstance(state.task, str) else list(state.task)
        if not sources:
            return task
        lead_in = [f"Original Task: {state.task}"] if isinstance(state.task, str) else ["Original Task:", *task]
        parts = [*lead_in, "\nInputs from previous nodes:"]
        for name in sources:
            parts += [f"\nFrom {name}:", *(f"  - Agent: {each}" for each in state.results[name].get_agent_results())]
        return [{"text": part} if isinstance(part, str) else part for part in parts]

    def record(self, node: GraphNode, result: NodeResult) -> bool:
        state = self.team.state
        self._note(node, result)
        state.execution_order.append(node)
        state.execution_count += result.execution_count
        add_up(state, result)
        self._done[node] = None
        return len(self._done) == len(self._wave)

    def record_error(self, node: GraphNode, result: NodeResult) -> None:
        self._note(node, result)

    def record_pause(self, node: GraphNode, result: NodeResult | None) -> bool:
        node.execution_status = Status.INTERRUPTED
        self.team.state.interrupted_nodes.add(node)
        return False

    def result_of(self, state: GraphState) -> GraphResult:
        return GraphResult(
            state.status,
            state.results.copy(),
            **dump_totals(state),
            **{name: len(getattr(state, name)) for name in _NODE_SETS},  # type: ignore[arg-type]
            execution_count=state.execution_count,
            invocation_context=state.invocation_context,
            total_nodes=state.total_nodes,
            execution_order=state.execution_order.copy(),
            edges=state.edges,
            entry_points=state.entry_points,
        )

    # The stored form

    def dump_progress(self, internal: dict[str, Any]) -> dict[str, Any]:
        state = self.team.state
        if self._wave:
            internal["wave"] = {"nodes": ids_of(self._wave), "done": ids_of(self._done)}
        return {
            **{name: ids_of(self._in_order(getattr(state, name))) for name in _NODE_SETS},
            "next_nodes_to_execute": ids_of(self._in_order(self._known_to_be_due())),
            "execution_order": ids_of(state.execution_order),
            "execution_count": state.execution_count,
        }

    def read_state(self, payload: Mapping[str, Any]) -> GraphState:
        return GraphState(
            **self.read_common(payload),
            **self._layout(),
            **{name: set(self.nodes(payload.get(name, ()))) for name in _NODE_SETS},  # type: ignore[arg-type]
            execution_order=self.nodes(payload.get("execution_order", ())),
            execution_count=int(payload.get("execution_count", 0)),
        )

    def take_on(self, state: GraphState, payload: Mapping[str, Any]) -> None:
        wave = _wave_in(payload)
        nodes, done = self.nodes(wave["nodes"]), self.nodes(wave["done"])
        self.team.state = state
        self._set_wave(nodes)
        self._done = dict.fromkeys(done)
        for node in self.team.nodes.values():
            node.result = result = state.results.get(node.node_id)
            known = Status.PENDING if result is None else result.status
            node.execution_status = Status.INTERRUPTED if node in state.interrupted_nodes else known

    def is_unfinished(self, payload: Mapping[str, Any]) -> bool:
        if payload["status"] == "executing" and "wave" in payload.get("_internal_state", ()):
            return True
        return payload["status"] != "completed" and bool(payload.get("next_nodes_to_execute"))

    def _known_to_be_due(self) -> set[GraphNode]:
        """Conditions are left unasked: they are the user's code, and this may be another thread or mid-wave."""
        state = self.team.state
        if self._dropped:
            return set()
        edges = (edge for node in self._done if node not in state.failed_nodes for edge in self._outgoing.get(node, ()))
        due = {*self._unfinished(), *(edge.to_node for edge in edges if edge.condition is None)}
        return (due - state.completed_nodes) | state.failed_nodes if state.status == Status.FAILED else due

    # Waves and edges

    def _set_wave(self, nodes: list[GraphNode]) -> None:
        with records_lock:
            self._wave, self._done, self._dropped = nodes.copy(), {}, False

    def _unfinished(self) -> list[GraphNode]:
        return [node for node in self._wave if node not in self._done]

    def _successors(self, run: TeamRun) -> list[GraphNode]:
        due: set[GraphNode] = set()
        for node in self._wave:
            undecided = (edge for edge in self._outgoing.get(node, ()) if edge.to_node not in due)
            due.update([edge.to_node for edge in self._open(undecided, run)])
        return self._in_order(due)

    def _open(self, edges: Iterable[GraphEdge], run: TeamRun) -> list[GraphEdge]:
        state, shared = self.team.state, run.invocation_state
        ready = (edge for edge in edges if edge.from_node in state.completed_nodes)
        return [edge for edge in ready if edge.should_traverse(state, invocation_state=shared)]

    def _within_limits(self) -> bool:
        graph = self.team
        goes_on, reason = graph.state.should_continue(graph.max_node_executions, graph.execution_timeout)
        if not goes_on:
            logger.warning("Graph %r stops: %s", graph.id, reason)
        return goes_on

    def _note(self, node: GraphNode, result: NodeResult) -> None:
        state = self.team.state
        node.result, node.execution_status, node.execution_time = result, result.status, result.execution_time
        state.results[node.node_id] = result
        state.completed_nodes.discard(node)
        (state.completed_nodes if result.status == Status.COMPLETED else state.failed_nodes).add(node)

    def _index(self) -> None:
        place = self._place = {node: number for number, node in enumerate(self.team.nodes.values())}
        self._edges = sorted(self.team.edges, key=lambda edge: (place[edge.from_node], place[edge.to_node]))
        self._outgoing: dict[GraphNode, list[GraphEdge]] = {}
        self._incoming: dict[GraphNode, list[GraphEdge]] = {}
        for edge in self._edges:
            self._outgoing.setdefault(edge.from_node, []).append(edge)
            self._incoming.setdefault(edge.to_node, []).append(edge)

    def _in_order(self, nodes: Iterable[GraphNode]) -> list[GraphNode]:
        return sorted(nodes, key=self._place.__getitem__)

    def _layout(self) -> dict[str, Any]:
        return {
            "total_nodes": len(self.team.nodes),
            "edges": [(edge.from_node, edge.to_node) for edge in self._edges],
            "entry_points": self._in_order(self.team.entry_points),
        }


def _wave_in(payload: Mapping[str, Any]) -> Mapping[str, Any]:
    internal = payload.get("_internal_state", {})
    if "wave" in internal:
        return internal["wave"]  # type: ignore[no-any-return]
    pause = internal.get("interrupt_state", {})
    if not pause.get("activated"):
        return {"nodes": payload["next_nodes_to_execute"] if payload["status"] != "completed" else [], "done": []}
    done = pause["context"].get("completed_nodes", [])
    return {"nodes": [*done, *payload["interrupted_nodes"]], "done": done}
