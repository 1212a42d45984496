"""Upstream keeps a paused node under its id in the pause's `context`. This reads that form, and writes it too."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..interrupt._ids import name_hash
from ..interrupt._question import BEFORE_NODE, CHILD, Interrupt
from ..interrupt._revision import KEY
from ..interrupt._upstream import adopt_child_question, adopt_own_question, drop_outdated_additions
from ._custom import ROUTES

if TYPE_CHECKING:
    from ..interrupt._state import InterruptState

_AGENT_FIELDS = ("interrupt_state", "state", "messages", "model_state")


def adopt_pause(pause: InterruptState, payload: Mapping[str, Any], team: Any) -> None:
    """Give each question that upstream stored to the call record of its node."""
    drop_outdated_additions(pause, payload.get("_internal_state", {}))
    contexts, pause.context = pause.context, {}
    if all(question._origin.kind for question in pause.interrupts.values()):
        return
    strays, pause.interrupts = pause.interrupts, {}
    for node_id in payload.get("interrupted_nodes", payload["next_nodes_to_execute"]) if pause.activated else ():
        kept, record = contexts.get(node_id, {}), pause.record_of(node_id)
        path = [team.id, getattr(team.nodes[node_id].executor, "name", node_id)]
        for inner, stray in strays.items():
            if inner.startswith(f"v1:{BEFORE_NODE}:{name_hash(node_id)}:"):
                adopt_own_question(record, _reissue(pause, stray), BEFORE_NODE, path[:1])
            elif inner in kept.get("interrupt_state", {}).get("interrupts", ()):
                snapshot = {name: kept[name] for name in _AGENT_FIELDS if name in kept}
                adopt_child_question(record, _reissue(pause, stray), inner, snapshot, path)
            elif inner in kept.get("interrupt_ids", ()):  # Upstream keeps nothing of a node that is no Agent.
                adopt_own_question(record, question := _reissue(pause, stray), CHILD, path)
                record.once.setdefault(ROUTES, {})[inner] = question.id


def describe_pause(payload: dict[str, Any]) -> None:
    """Add to a stored form what upstream needs to resume it."""
    internal = payload["_internal_state"]
    context = internal["interrupt_state"]["context"]
    if KEY not in context or context[KEY]["resuming"] is not None:
        return
    for node_id, record in context[KEY]["scopes"].items():
        snapshot = (record["journal"] and record["journal"][0]["snapshot"]) or {}
        in_agent = bool(record["journal"] or record["once"].get(ROUTES))
        blank = {"interrupt_state": {"interrupts": {}, "context": {}, "activated": False}, "state": {}, "messages": []}
        fields = {**blank, **{name: snapshot[name] for name in _AGENT_FIELDS if name in snapshot}}
        flags = {"from_hook": not in_agent, "activated": in_agent, "interrupt_ids": record["questions"]}
        context.setdefault(node_id, {**flags, **fields})
    if "wave" in internal:
        context["completed_nodes"] = [name for name in internal["wave"]["done"] if name in payload["completed_nodes"]]


def _reissue(pause: InterruptState, stray: Interrupt) -> Interrupt:
    """Upstream lets parallel nodes share an id. Here the second gets one of its own."""
    question = dataclasses.replace(stray, id=pause.ledger.issue(stray.id) if stray.id in pause.interrupts else stray.id)
    pause.ledger.issued.setdefault(question.id, 1)
    pause.interrupts[question.id] = question
    return question
