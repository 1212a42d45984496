"""What tells a Graph from a Swarm: which nodes run next, what they are told, and how that is stored."""

from __future__ import annotations

import abc
import math
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from .._base.codec import dumps, json_form, loads, stored_form
from ..agent._a2a import TASK_STATE
from ..interrupt._ledger import Ledger
from ..interrupt._records import records_lock
from ..interrupt._state import InterruptState
from ..types._agent_result import AgentResult
from ..types._stored_output import rebuild_output
from ._remote import remote_task_state
from ._results import MultiAgentResult, NodeResult, Status, dump_totals, read_totals
from ._upstream import adopt_pause, describe_pause

if TYPE_CHECKING:
    from ..types.content import ContentBlock
    from ._team_run import TeamRun


class Scheduler(abc.ABC):
    """The progress of one Graph or Swarm. A step is the nodes that run together: one, in a Swarm.

    Progress changes under `records_lock`, since a commit on another thread may be copying it.

    Attributes:
        restored: It was loaded from a run that broke off, so the next call goes on with that run.
        shelved: The stored form of a run that has ended, in case a caller's journal never saw that end.
    """

    kind: ClassVar[str]
    status_field: ClassVar[str]
    starts_before_hooks: ClassVar[bool]

    def __init__(self, team: Any) -> None:
        self.team = team
        self.restored = False
        self.shelved: Mapping[str, Any] | None = None
        self._clock_runs = False

    @abc.abstractmethod
    def begin(self, task: Any) -> None:
        """Make a new state, with the first step due."""

    @abc.abstractmethod
    def clear(self) -> None:
        """Make the state of a team that has never run."""

    @abc.abstractmethod
    def pick_up(self, run: TeamRun) -> bool:
        """Get ready to go on with a restored run, and tell whether any of it can still be done."""

    @abc.abstractmethod
    async def proceed(self, run: TeamRun) -> Status:
        """Take steps until the end, a limit or a pause."""

    @abc.abstractmethod
    def drop(self) -> None:
        """Leave nothing due."""

    @abc.abstractmethod
    def enter(self, node: Any, *, afresh: bool) -> None:
        """Note that a node starts. It is `afresh` unless its executor has already begun this visit."""

    @abc.abstractmethod
    def prompt_for(self, node: Any, run: TeamRun) -> list[ContentBlock]: ...

    @abc.abstractmethod
    def record(self, node: Any, result: NodeResult) -> bool:
        """Note what a node has returned, and tell whether the step is through."""

    @abc.abstractmethod
    def record_pause(self, node: Any, result: NodeResult | None) -> bool:
        """Note that a node has paused, and tell whether its result so far is one for callers to see."""

    def record_error(self, node: Any, result: NodeResult) -> None:
        self.team.state.results[node.node_id] = result

    @abc.abstractmethod
    def result_of(self, state: Any) -> MultiAgentResult: ...

    @abc.abstractmethod
    def dump_progress(self, internal: dict[str, Any]) -> dict[str, Any]:
        """Give the stored fields that only this kind has. What upstream does not know of goes into `internal`."""

    @abc.abstractmethod
    def read_state(self, payload: Mapping[str, Any]) -> Any:
        """Build a state from its stored form, and change nothing."""

    @abc.abstractmethod
    def take_on(self, state: Any, payload: Mapping[str, Any]) -> None:
        """Make a state that was read the team's own, with the step that is due."""

    @abc.abstractmethod
    def is_unfinished(self, payload: Mapping[str, Any]) -> bool: ...

    @property
    def status(self) -> Status:
        return getattr(self.team.state, self.status_field)  # type: ignore[no-any-return]

    def start_clock(self) -> None:
        with records_lock:
            setattr(self.team.state, self.status_field, Status.EXECUTING)
            self.team.state.start_time, self._clock_runs = time.time(), True

    def stop_clock(self, status: Status) -> None:
        with records_lock:
            setattr(self.team.state, self.status_field, status)
            self.team.state.execution_time, self._clock_runs = self._milliseconds(), False

    def dump(self) -> dict[str, Any]:
        team = self.team
        with records_lock:
            state, internal = team.state, team._interrupt_state.stored()
            if outputs := _structured_outputs(state.results):
                internal["outputs"] = outputs
            if task_states := _remote_task_states(state.results):
                internal["remote_tasks"] = task_states
            payload = {
                "type": self.kind,
                "id": team.id,
                "status": self.status.value,
                "current_task": stored_form(state.task),
                "node_results": {name: result.to_dict() for name, result in state.results.items()},
                **dump_totals(state),
                "execution_time": self._milliseconds(),
                **self.dump_progress(internal),
                "_internal_state": internal,
            }
        describe_pause(payload)
        return payload

    def load(self, payload: Mapping[str, Any]) -> None:
        """Take on a stored form. If it is refused, nothing has changed."""
        if payload.get("type", self.kind) != self.kind:
            raise ValueError(f"this is the state of a {payload['type']}, and {self.team.id!r} is a {self.kind}")
        pause = self.team._interrupt_state
        stored = {"interrupt_state": InterruptState().to_dict(), **payload.get("_internal_state", {})}
        (trial := InterruptState(Ledger())).load(stored)
        goes_on = trial.is_live or self.is_unfinished(payload)
        state = self.read_state(payload) if goes_on else None
        with records_lock:
            if state is None:
                self.clear()
            else:
                self.take_on(state, payload)
            pause.load(stored)
            adopt_pause(pause, payload, self.team)
            self.restored, self.shelved = goes_on and not trial.is_live, None if goes_on else payload

    def read_common(self, payload: Mapping[str, Any]) -> dict[str, Any]:
        """Give the fields that both kinds of state have."""
        results = {name: NodeResult.from_dict(result) for name, result in payload.get("node_results", {}).items()}
        _restore_outputs(results, payload.get("_internal_state", {}).get("outputs", {}), self.team)
        for name, task_state in payload.get("_internal_state", {}).get("remote_tasks", {}).items():
            if isinstance(inner := results[name].result, AgentResult):
                inner.state[TASK_STATE] = task_state
        return {
            self.status_field: Status(payload["status"]),
            "task": loads(dumps(payload.get("current_task", ""))),
            "results": results,
            **read_totals(payload),
        }

    def nodes(self, names: Iterable[str]) -> list[Any]:
        known = self.team.nodes
        if missing := [name for name in names if name not in known]:
            raise ValueError(
                f"the stored run has the nodes {missing}, which {self.team.id!r} lacks. Build it as it was, or start "
                "another session."
            )
        return [known[name] for name in names]

    def _milliseconds(self) -> int:
        state = self.team.state
        running = max(time.time() - state.start_time, 0) if self._clock_runs else 0
        return int(state.execution_time) + math.ceil(running * 1000)


def seconds_used(state: Any) -> float:
    """Give the working time of a running state, that of its earlier calls included."""
    return float(state.execution_time / 1000 + time.time() - state.start_time)


def ids_of(nodes: Iterable[Any]) -> list[str]:
    return [node.node_id for node in nodes]


def _structured_outputs(results: Mapping[str, NodeResult]) -> dict[str, Any]:
    """The stored form of a result lacks them, and later nodes and conditions need them after a restart too."""
    outputs = {}
    for name, result in results.items():
        if isinstance(result.result, MultiAgentResult):
            if inner := _structured_outputs(result.result.results):
                outputs[name] = inner
        elif (output := getattr(result.result, "structured_output", None)) is not None:
            outputs[name] = json_form(output)
    return outputs


def _restore_outputs(results: Mapping[str, NodeResult], outputs: Mapping[str, Any], team: Any) -> None:
    for name, output in outputs.items():
        executor = getattr(getattr(team, "nodes", {}).get(name), "executor", None)
        model, result = getattr(executor, "_default_structured_output_model", None), results[name].result
        if isinstance(result, MultiAgentResult):
            _restore_outputs(result.results, output, executor)
        elif model is not None and isinstance(result, AgentResult):
            result.structured_output = rebuild_output(model, output, result.message)


def _remote_task_states(results: Mapping[str, NodeResult]) -> dict[str, str]:
    """Only this tells a condition whether a remote node's task has failed."""
    return {name: state for name, result in results.items() if (state := remote_task_state(result.result))}
