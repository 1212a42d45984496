"""One thing that waits for a person, and the way from it back to its agent."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from .._base.codec import dumps, same_value
from ..interrupt._question import Interrupt, Origin
from ..interrupt._rules import with_defaults
from ..interrupt._state import InterruptState
from ..types.exceptions import ResumeConflictError
from ._places import AGENT, TEAM

ID_LENGTH = 12

TURN_ID = "v1:turn"
"""The id of the interrupt that stands for an unfinished turn, which has no question of its own."""
TURN = "turn"
NESTED_TURN = "nested_turn"


def stand_in_for(turn: dict[str, Any], *, is_nested: bool) -> Interrupt:
    """Describe `InterruptState.turn` as a question, so that it is listed as an unfinished resume is."""
    question = Interrupt(TURN_ID, NESTED_TURN if is_nested else TURN)
    question._origin = Origin(path=[turn["agent"]], asked_at=turn["began_at"])
    return question


def is_nested_turn(item: Waiting) -> bool:
    """Only its caller may continue such a turn. On its own it would run without the caller's approval policies."""
    return item.interrupt.id == TURN_ID and item.interrupt.name == NESTED_TURN


def short_id(owner: tuple[str, str, str], interrupt_id: str, asked_at: float | None, reason: Any) -> str:
    """Name a question across a store. A session that is deleted and begun again repeats interrupt ids, but no time."""
    marks = [*owner, interrupt_id, reason if asked_at is None else asked_at]
    return hashlib.sha256(dumps(marks, canonical=True).encode()).hexdigest()[:ID_LENGTH]


@dataclass(frozen=True)
class Waiting:
    """A stored question that keeps a run from ending, or a durable turn that has not ended.

    Attributes:
        id: Unique in the store, and the same in the log. `interrupt.id` is unique only for its agent.
        status: "open"; "expired", which counts as rejected once the run is continued; or "unfinished", which has its
            answer, but the resume is still running or was cut short. A turn is always "unfinished".
        session_id: The session that is paused.
        owner_kind: "agent", or "multi_agent" for a Graph or Swarm.
        owner_id: The id of that agent, Graph or Swarm.
        location: The path or URL of the file that holds it.
        interrupt: The question. Its `approve`, `reject` and `respond` build the answer. For a turn it is a stand-in
            that takes no answer, with the id "v1:turn" and the name "turn", or "nested_turn" for that of a sub-agent.
    """

    id: str
    status: Literal["open", "expired", "unfinished"]
    session_id: str
    owner_kind: str
    owner_id: str
    location: str
    interrupt: Interrupt

    def to_dict(self) -> dict[str, Any]:
        """Give everything as plain JSON. Times are seconds since the epoch, and None where upstream stored none.

        `defaults`, `reruns`, `requested_by` and `approved_by` are those of the interrupt. Each of the `votes` has its
        "by", "response" and "remember". Each of the `rules` has all the settings of one policy that asked.
        """
        question = self.interrupt
        origin = question._origin
        fields = {name: value for name, value in vars(self).items() if name != "interrupt"}
        fields.update(
            interrupt_id=question.id,
            name=question.name,
            path=question.path,
            tool_use=question.tool_use,
            reason=question.reason,
            is_approval=origin.approval,
            schema=origin.schema,
            asked_at=origin.asked_at,
            expires_at=origin.expires_at,
            response=question.response,
            defaults=question.defaults,
            reruns=question.reruns,
            requested_by=question.requested_by,
            approved_by=question.approved_by,
            votes=list(origin.votes),
            rules=[with_defaults(rule) for rule in origin.rules],
        )
        return json.loads(dumps(fields))  # type: ignore[no-any-return]

    def open(self, factory: Callable[[str], Any], *, by: str | None = None) -> Any:
        """Build the agent, Graph or Swarm with `factory(session_id)`, and check that it holds this very question.

        Args:
            factory: If a session has several agents, it may give a list of them.
            by: The name that the log gives to answers which carry none.

        Raises:
            ResumeConflictError: Somebody has answered it since it was listed.
            ValueError: The factory gave another agent, or one on another store.
        """
        owner = self._pick(factory(self.session_id))
        pending = owner.pending_interrupts  # A Graph or Swarm may load its session only now.
        state: InterruptState = owner._interrupt_state
        answer = state.ledger.latest(self.interrupt.id)
        if answer is not None and not self._is(answer["id"], answer["asked_at"], answer["reason"]):
            answer = None
        answered = any(self._is(each["id"], each["asked_at"], each["reason"]) for each in state.ledger.log)
        if self.interrupt.id == TURN_ID:
            held = state.is_live and state.turn is not None and self._is(TURN_ID, state.turn["began_at"], None)
            answered = state.ledger.turns > 0  # A turn leaves no entry in the log, and is only counted.
        elif self.status == "unfinished":
            held = state.is_live and (answered or self.interrupt.id in state.answers())
        else:
            same = (each for each in pending if self._is(each.id, each._origin.asked_at, each.reason))
            held = any(same_value(each.tool_use, self.interrupt.tool_use) for each in same)
        if not held and answered:
            how = f" ({answer['decision']} by {answer['by']})" if answer and answer["by"] else ""
            conflict = ResumeConflictError(f"Somebody else has dealt with {self.id} meanwhile{how}.")
            conflict.tools_run = []
            raise conflict
        if not held:
            raise ValueError(
                f"The factory's agent for session {self.session_id!r} does not hold {self.id}. Its session manager "
                f"has to read {self.location}. Nothing ran."
            )
        self._refuse_copy(owner)
        state.ledger.signer = by
        state.ledger.is_in_inbox = True
        return owner

    def _refuse_copy(self, owner: Any) -> None:
        """An answer that is given in a copy leaves the question open here, to be approved a second time."""
        session = session_manager_of(self, owner)
        if session is None:
            raise ValueError(f"The factory's agent has no session manager to store the answer in {self.location}.")
        theirs = session.locate(owner) if hasattr(session, "locate") else None
        if theirs is not None and not _is_same_file(theirs, self.location):
            raise ValueError(
                f"The factory opens {theirs}, which is a copy of {self.location}. Point both at one store. Nothing ran."
            )

    def _is(self, interrupt_id: str, asked_at: float | None, reason: Any) -> bool:
        return self.id == short_id((self.session_id, self.owner_kind, self.owner_id), interrupt_id, asked_at, reason)

    def _pick(self, built: Any) -> Any:
        candidates = built if isinstance(built, (list, tuple)) else [built]
        if not all(hasattr(each, "_interrupt_state") for each in candidates):
            raise ValueError(f"The factory has to return an Agent, a Graph or a Swarm, and gave {built!r}")
        found = {
            ((AGENT, each.agent_id) if hasattr(each, "agent_id") else (TEAM, each.id)): each for each in candidates
        }
        if (owner := found.get((self.owner_kind, self.owner_id))) is None:
            gave = ", ".join(f"{kind} {name!r}" for kind, name in found) or "nothing"
            raise ValueError(f"{self.id} belongs to {self.owner_kind} {self.owner_id!r}, but the factory gave {gave}.")
        return owner


def session_manager_of(item: Waiting, owner: Any) -> Any:
    return owner._session_manager if item.owner_kind == AGENT else owner.session_manager


def _is_same_file(one: str, other: str) -> bool:
    """Folders are compared, since the file of a copy may be a hard link."""
    try:
        return one == other or os.path.samefile(os.path.dirname(one), os.path.dirname(other))
    except OSError:
        return False


def missing_tools(owner: Any) -> list[str]:
    """Name the paused calls that the agent has no tool for. A resume would fail them, and their questions with them."""
    state: InterruptState = owner._interrupt_state
    if state.pending_tool_execution is None:
        return []
    blocks = state.pending_tool_execution.assistant_message["content"]
    names = [block["toolUse"]["name"] for block in blocks if "toolUse" in block]
    asked = [name for key, name in enumerate(names) if (record := state.records.get(str(key))) and record.questions]
    return sorted(set(asked) - set(owner.tool_names))
