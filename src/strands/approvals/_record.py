"""What one stored agent, Graph or Swarm waits for, and what it has been told."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .._base.codec import dumps, loads
from .._base.waiting import now
from ..interrupt._absent import had_caller
from ..interrupt._decisions import expiry
from ..interrupt._ledger import Ledger
from ..interrupt._question import Interrupt, Origin
from ..interrupt._revision import KEY
from ..interrupt._state import InterruptState
from ..interrupt._upstream import adopt_questions, drop_outdated_additions
from ..types._snapshot import SNAPSHOT_SCHEMA_VERSION
from ._places import TEAM, Place, pause_in
from ._waiting import Waiting, short_id, stand_in_for

_LAST_TIME = 2e11  # Within what `datetime` can show.
_OPTIONAL_FIELDS = ("requested_by", "ran_with", "remembered")


def state_in(data: bytes, place: Place, *, with_log: bool) -> InterruptState | None:
    """Load a stored file's pause. None, and quickly, for the many that have nothing to show."""
    record = json.loads(data)
    if record.get("schema_version", SNAPSHOT_SCHEMA_VERSION) != SNAPSHOT_SCHEMA_VERSION:
        raise ValueError(f"its schema version is {record['schema_version']!r}, which this release cannot read")
    holder = pause_in(record, place.layout)
    pause = holder.get("interrupt_state")
    ledger_counts = KEY in holder and (with_log or holder[KEY].get("abandoned"))
    if pause is None or not (pause["activated"] or KEY in pause["context"] or ledger_counts):
        return None
    state = InterruptState()
    state.load(loads(json.dumps({name: holder[name] for name in ("interrupt_state", KEY) if name in holder})))
    if place.layout.kind == TEAM:
        drop_outdated_additions(state, holder)
        _trace_upstream_nodes(state, record["data"]["state"] if "scope" in record else record, place.owner_id)
    adopt_questions(state, place.owner_id)
    return state


def waiting_in(state: InterruptState, place: Place, location: str) -> list[Waiting]:
    def item(question: Interrupt, status: Any) -> Waiting:
        origin = question._origin
        _check(question.name, origin.path, origin.tool_use, origin.asked_at, origin.expires_at)
        name = _short_id(place, question.id, origin.asked_at, question.reason)
        return Waiting(name, status, place.session_id, place.layout.kind, place.owner_id, location, question)

    still_open = state.open_questions() if state.activated else []
    items = [item(question, "expired" if _is_overdue(question) else "open") for question in still_open]
    if state.turn is not None:
        items.append(item(stand_in_for(state.turn, is_nested=had_caller(state)), "unfinished"))
    elif state.resume_answers is not None or (state.activated and not still_open):
        items += [item(question, "unfinished") for question in _being_acted_on(state)]
    return items


def log_in(state: InterruptState, place: Place) -> list[dict[str, Any]]:
    """Give the record of answers, and of questions that have expired while nobody resumed their run."""
    unwritten = Ledger()
    for question in filter(_is_overdue, state.open_questions() if state.activated else []):
        lapsed = Interrupt(question.id, question.name, question.reason, expiry())
        lapsed._origin = question._origin
        unwritten.record(lapsed, question.expires_at or 0.0)
    return [_entry(record, place) for record in state.ledger.log + unwritten.log]


def _entry(record: dict[str, Any], place: Place) -> dict[str, Any]:
    _check(record["name"], record["path"], record["tool_use"], record["asked_at"], float(record["answered_at"]))
    entry = {"id": _short_id(place, record["id"], record["asked_at"], record["reason"]), "interrupt_id": record["id"]}
    entry.update(session_id=place.session_id, owner_kind=place.layout.kind, owner_id=place.owner_id)
    fields = ("name", "path", "tool_use", "reason", "decision", "response", "by", "asked_at", "answered_at", "outcome")
    told = {name: record[name] for name in fields}
    told.update({name: record[name] for name in _OPTIONAL_FIELDS if name in record})
    return {**entry, **json.loads(dumps(told))}


def _being_acted_on(state: InterruptState) -> Iterator[Interrupt]:
    """Give the answered questions of a resume. Once their step is through, only the log has them."""
    for name in state.resume_answers or [record["id"] for record in state.ledger.log[-1:]] or state.answers():
        if (question := state.interrupts.get(name)) is not None:
            if question.response is not None:
                yield question
        elif (record := state.ledger.latest(name)) is not None:
            question = Interrupt(name, record["name"], record["reason"], record["response"])
            question._origin = Origin(path=record["path"], tool_use=record["tool_use"], asked_at=record["asked_at"])
            yield question


def _trace_upstream_nodes(state: InterruptState, team: dict[str, Any], team_id: str) -> None:
    """Upstream keeps a paused node's own pause under the node's id, and only that tells which call is meant."""
    strays = {name: question for name, question in state.interrupts.items() if not question._origin.kind}
    for question in strays.values():
        question._origin = Origin(path=[team_id], reason=question.reason)
    for node_id in team.get("interrupted_nodes", team["next_nodes_to_execute"]) if strays else ():
        if not (stored := state.context.get(node_id, {}).get("interrupt_state")):
            continue
        node = InterruptState.from_dict(stored)
        adopt_questions(node, node_id)
        for name in filter(node.interrupts.__contains__, strays):
            # Parallel nodes may share an id there. The later ones get the suffix that their Graph will give them.
            question, asked = replace(strays[name], id=state.ledger.issue(name)), node.interrupts[name]
            question._origin = Origin("", [team_id, *asked.path], asked.tool_use, question.reason)
            state.interrupts[question.id] = question


def _short_id(place: Place, interrupt_id: str, asked_at: float | None, reason: Any) -> str:
    return short_id((place.session_id, place.layout.kind, place.owner_id), interrupt_id, asked_at, reason)


def _is_overdue(question: Interrupt) -> bool:
    return question.expires_at is not None and question.expires_at <= now()


def _check(name: Any, path: Any, tool_use: Any, *times: Any) -> None:
    """Find damage here, where it costs one session and not the whole listing."""
    names = [name, *path, *([] if tool_use is None else [tool_use["name"]])]
    if not all(isinstance(each, str) for each in names):
        raise TypeError("the names of a question, its agents and its tool should be text")
    if not all(each is None or 0 <= each < _LAST_TIME for each in times):
        raise ValueError("a question has a time that cannot be")
