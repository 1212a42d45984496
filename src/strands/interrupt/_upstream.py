"""Reading pauses that upstream stored. Nowhere else is an id taken apart."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from ._ids import child_prefix
from ._lifecycle import ChildPhase
from ._question import BEFORE_MODEL, BEFORE_TOOL, BEFORE_TOOLS, CHILD, MIDDLEWARE, TOOL, Interrupt, Origin
from ._records import BATCH_RECORD, MODEL_RECORD, CallRecord, ChildRecord
from ._revision import KEY

if TYPE_CHECKING:
    from ._state import InterruptState

_CHILDREN = "sub_agent_interrupted_turns"
_NAME_HASH_LENGTH = 36


def older_batch(context: dict[str, Any]) -> dict[str, Any] | None:
    """Take the paused batch out of a context from before `pending_tool_execution` existed."""
    if "tool_use_message" not in context:
        return None
    message, results = context.pop("tool_use_message"), context.pop("tool_results", [])
    return {"assistant_message": message, "completed_tool_results": results}


def drop_outdated_additions(team: InterruptState, internal: Mapping[str, Any]) -> None:
    """A team that upstream has written lacks our ledger. Its call records are as they were before that run."""
    if team.activated and KEY not in internal:
        team.records, team.resume_answers = {}, None
        for question in team.interrupts.values():
            question._origin = Origin()


def adopt_questions(state: InterruptState, name: str) -> None:
    """Put each question that has no call record into the one that its id names."""
    strays = [question for question in state.interrupts.values() if not question._origin.kind]
    if not strays:
        return
    batch = state.pending_tool_execution
    calls = [] if batch is None else _calls_in(batch.assistant_message)
    children = state.context.pop(_CHILDREN, {})
    for question in strays:
        state.ledger.issued.setdefault(question.id, 1)
        for key, kind, call in _owners(question.id, calls):
            record = state.record_of(key)
            if kind == CHILD:
                inner = _childs_own_id(question.id, call)
                snapshot = children.get(call["toolUseId"], {}).get("data")
                if snapshot is not None and "orchestrator_id" in snapshot:  # A Graph or Swarm that a tool has built.
                    snapshot = snapshot["state"]
                adopt_child_question(record, question, inner, snapshot, [name, call["name"]])
            else:
                adopt_own_question(record, question, kind, [name], call)
    state.records = dict(sorted(state.records.items(), key=lambda item: int(item[0]) if item[0].isdigit() else -1))


def adopt_own_question(record: CallRecord, question: Interrupt, kind: str, path: list[str], call: Any = None) -> None:
    record.questions.append(question.id)
    question._origin = Origin(kind, path, call, copy_tree(question.reason))


def adopt_child_question(
    record: CallRecord, question: Interrupt, inner: str, snapshot: dict[str, Any] | None, path: list[str]
) -> None:
    """File the question as cascaded from the call's one child, which is paused as `snapshot` has it."""
    if not record.journal:
        record.journal.append(ChildRecord(phase=ChildPhase.PAUSED, begun=True, snapshot=snapshot))
    record.journal[0].routes[inner] = question.id
    record.cascaded = True
    deeper, call = _trace(inner, snapshot or {})
    adopt_own_question(record, question, CHILD, path + deeper, call)


def _childs_own_id(question_id: str, call: Any) -> str:
    """Take off what the call has put before the id of its child's question. Any other id comes back as it is."""
    prefix = child_prefix(call["toolUseId"])
    prefixes = [prefix, *(prefix.replace("agent_as_tool", tool, 1) for tool in ("subagent", "graph", "swarm"))]
    return next((question_id.removeprefix(each) for each in prefixes if question_id.startswith(each)), question_id)


def _calls_in(message: Mapping[str, Any]) -> list[Any]:
    return [block["toolUse"] for block in message["content"] if "toolUse" in block]


def _owners(question_id: str, calls: list[Any]) -> Iterator[tuple[str, str, Any]]:
    stem = question_id[:-_NAME_HASH_LENGTH]
    for key, kind in ((MODEL_RECORD, BEFORE_MODEL), (BATCH_RECORD, BEFORE_TOOLS)):
        if stem == f"v1:{kind}:":
            yield key, kind, None
    for position, call in enumerate(calls):
        kinds = [kind for kind in (BEFORE_TOOL, MIDDLEWARE, TOOL) if stem == f"v1:{kind}:{call['toolUseId']}:"]
        if kinds or _childs_own_id(question_id, call) != question_id:
            yield str(position), kinds[0] if kinds else CHILD, call
            return  # One answer covers one call, even if a later one has the same id.


def _trace(question_id: str, snapshot: Mapping[str, Any]) -> tuple[list[str], Any]:
    """Follow an id down through stored children, for the names on the way and the call at the end."""
    pause = snapshot.get("interrupt_state", {})
    context = dict(pause.get("context", {}))
    batch = pause.get("pending_tool_execution") or older_batch(context)
    for _, kind, call in _owners(question_id, _calls_in(batch["assistant_message"]) if batch else []):
        if kind != CHILD:
            return [], call
        child = context.get(_CHILDREN, {}).get(call["toolUseId"], {}).get("data", {})
        names, innermost = _trace(_childs_own_id(question_id, call), child)
        return [call["name"], *names], innermost
    return [], None
