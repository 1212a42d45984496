"""A node that is the user's own code. It returns its questions, and is then called with the answers as its task."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from .._base.waiting import now
from ..interrupt._answers import kept_form
from ..interrupt._question import CHILD, HANDMADE, Interrupt

if TYPE_CHECKING:
    from ..interrupt._attempt import Attempt
    from ._node import Node

# Keys in the `once` of the node's call record.
ROUTES, _SAVED = "routes", "saved"


def raise_questions(body: Attempt, node: Node, questions: Sequence[Interrupt]) -> None:
    """Pause the node on what it returned, under ids that no other node has."""
    run, record = body.run, body.record
    earlier, routes = record.once.get(ROUTES, {}), {}
    for inner in questions:
        outer = run.state.interrupts.get(earlier.get(inner.id, ""))
        if outer is None or outer.response is not None:
            outer = _outer_question(body, node, inner)
            body.own(outer)
        routes[inner.id] = outer.id
        body.raised.append(outer)
    left_behind = [run.state.interrupts.get(name) for name in earlier.values() if name not in routes.values()]
    run.state.forget(record, filter(None, left_behind))
    record.once[ROUTES] = routes
    with contextlib.suppress(NotImplementedError, AttributeError):
        saved = kept_form(node.executor.serialize_state(), f"the state of {node.node_id!r}", stored=run.is_stored)
        record.once[_SAVED] = run.state.process_local[node.node_id] = {"value": saved}


def resume_with(body: Attempt, node: Node) -> list[Any] | None:
    """Give the answers for a node that has returned questions, and bring its state back if that was loaded."""
    state, once = body.run.state, body.record.once
    if ROUTES not in once:
        return None
    if _SAVED in once and state.process_local.get(node.node_id) is not once[_SAVED]:
        node.executor.deserialize_state(copy_tree(once[_SAVED]["value"]))
    answers = {inner: state.interrupts[outer].response for inner, outer in once[ROUTES].items()}
    return [Interrupt(inner, "").respond(copy_tree(value)) for inner, value in answers.items() if value is not None]


def _outer_question(body: Attempt, node: Node, inner: Interrupt) -> Interrupt:
    run = body.run
    reason = kept_form(inner.reason, f"the reason of {inner.name!r}", stored=run.is_stored)
    outer = Interrupt(run.state.ledger.issue(inner.id), inner.name, copy_tree(reason))
    # An agent enforces the rejection of its own question. For a handmade one, the node call has to.
    kind, path = CHILD if inner._origin.kind else HANDMADE, [run.name, *(inner.path or [node.node_id])]
    outer._origin = inner._origin._replace(kind=kind, path=path, reason=reason, asked_at=now(), owner_distance=0)
    return outer
