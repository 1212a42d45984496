"""The stored form of a pause. docs/durability.md describes it.

A dump may be taken on one thread while agents run on others. So it reads what is dropped late before what is added
early (scopes, then results, then the caller's messages), and errs only towards a step that is seen twice.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.codec import copy_tree, storable_part
from ._errors import describe_error, rebuild_error
from ._ledger import Ledger
from ._question import Interrupt, Origin
from ._records import CallRecord, ChildRecord
from ._revision import KEY, Revision, progress_of, revision_in
from ._state import InterruptState, PendingToolExecution
from ._upstream import older_batch

VERSION = 1

# The fields of an origin by their stored names.
_ORIGIN_FIELDS = {
    **{name: name for name in ("kind", "path", "tool_use", "schema", "approval", "asked_at", "expires_at", "exact")},
    "hops": "owner_distance",
}
_SCOPE_FLAGS = ("cascaded", "in_flight", "attempt", "request")
_ENTRY_FIELDS = (
    "identity",
    "digest",
    "tools",
    "instructions",
    "status",
    "raised",
    "begun",
    "snapshot",
    "result",
    "routes",
    "within",
)


def dump_pause(state: InterruptState) -> dict[str, Any]:
    live = vars(state).copy()
    activated, batch = live["activated"], live["pending_tool_execution"]
    under_way = activated or live["resume_answers"] is not None
    records = {key: _dump_call(record) for key, record in live["records"].copy().items()} if under_way else {}
    questions = live["interrupts"].copy()
    context = copy_tree(live["context"])
    stored = {
        "interrupts": {name: _dump_question(question) for name, question in questions.items()},
        "context": context,
        "activated": activated,
    }
    if not under_way:
        return stored
    results = [] if batch is None else list(batch.completed_tool_results)
    if batch is not None:
        stored["pending_tool_execution"] = {
            "assistant_message": batch.assistant_message,
            "completed_tool_results": results,
        }
    context[KEY] = {
        "version": VERSION,
        "revision": live["revision"].name,
        "progress": progress_of(stored),
        "questions": {name: _dump_origin(each._origin) for name, each in questions.items() if each._origin.kind},
        "scopes": records,
        "finished": live["finished"][: len(results)],
        "resuming": copy_tree(live["resume_answers"]),
        "notes": copy_tree(live["notes"]),
    }
    return stored


def dump_ledger(ledger: Ledger) -> dict[str, Any]:
    if not (ledger.issued or ledger.log or ledger.abandoned):
        return {}
    log = [record.copy() for record in ledger.log.copy()]
    ids = {"issued": ledger.issued.copy(), "issuer": ledger.issuer}
    return {KEY: {"version": VERSION, **ids, "log": log, "abandoned": [*ledger.abandoned]}}


def load_state(stored: Mapping[str, Any], ledger: Ledger) -> InterruptState:
    try:
        state = _load_pause(stored["interrupt_state"], ledger)
        _load_ledger(stored, ledger)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"the stored pause is damaged ({type(error).__name__}: {error})") from error
    return state


def _load_ledger(stored: Mapping[str, Any], ledger: Ledger) -> None:
    if (kept := stored.get(KEY)) is not None:
        _check_version(kept)
        ledger.absorb(kept["issued"], kept["log"], kept["abandoned"])
        ledger.issuer = kept["issuer"]


def _check_version(ours: Mapping[str, Any]) -> None:
    if ours["version"] != VERSION:
        raise ValueError(f"the pause is stored in format {ours['version']}, and this release reads {VERSION}. Upgrade.")


def _load_pause(data: Mapping[str, Any], ledger: Ledger) -> InterruptState:
    state = InterruptState(ledger)
    state.revision = Revision(revision_in(data))
    state.activated = bool(data["activated"])
    state.context = copy_tree({key: value for key, value in data["context"].items() if key != KEY})
    for name, fields in data["interrupts"].items():
        reason, response = copy_tree([fields.get("reason"), fields.get("response")])
        state.interrupts[name] = Interrupt(fields["id"], fields["name"], reason, response)
    if batch := data.get("pending_tool_execution") or older_batch(state.context):
        message, results = copy_tree([batch["assistant_message"], batch["completed_tool_results"]])
        if not isinstance(message["content"], list) or not all("toolUseId" in result for result in results):
            raise TypeError("the paused batch has no list of calls, or a result with no id")
        state.pending_tool_execution = PendingToolExecution(message, results)
    if (ours := data["context"].get(KEY)) is not None:
        _check_version(ours)
        for name in ours["questions"].keys() & state.interrupts.keys():
            question, origin = state.interrupts[name], ours["questions"][name]
            known = {field: origin[key] for key, field in _ORIGIN_FIELDS.items() if key in origin}
            question._origin = Origin(reason=copy_tree(question.reason), **known)
        state.records = {key: _load_call(record) for key, record in ours["scopes"].items()}
        state.finished = list(ours["finished"])
        state.resume_answers, state.notes = copy_tree([ours["resuming"], ours["notes"]])
    return state


def _dump_question(question: Interrupt) -> dict[str, Any]:
    reason = question._origin.reason if question._origin.kind else question.reason
    return copy_tree({"id": question.id, "name": question.name, "reason": reason, "response": question.response})  # type: ignore[no-any-return]


def _dump_origin(origin: Origin) -> dict[str, Any]:
    fields = {key: value for key, field in _ORIGIN_FIELDS.items() if (value := getattr(origin, field))}
    return {**fields, "path": list(origin.path)}


def _dump_call(record: CallRecord) -> dict[str, Any]:
    # A scope gains its outcome before it loses its journal and its flag.
    stored = {name: getattr(record, name) for name in _SCOPE_FLAGS}
    stored["journal"] = [_dump_child(child) for child in record.journal.copy()]
    stored["once"] = record.once.copy()
    if (outcome := record.outcome) is not None:
        stored["outcome"] = _dump_outcome(outcome)
    if record.writes is not None and (writes := storable_part(record.writes())):
        stored["writes"] = writes
    return {**stored, "questions": record.questions.copy(), "waiting_on": list(record.waiting_on)}


def _dump_outcome(outcome: dict[str, Any]) -> dict[str, Any]:
    stored, call = outcome.copy(), outcome["tool_use"]
    if isinstance(call["input"], dict):  # A hook may have put in objects, which must not cost the result.
        stored["tool_use"] = {**call, "input": storable_part(call["input"])}
    if (error := stored.pop("exception", None)) is not None:
        stored["error"] = describe_error(error)
    return stored


def _load_call(stored: Mapping[str, Any]) -> CallRecord:
    record = CallRecord()
    for name in _SCOPE_FLAGS:
        setattr(record, name, stored[name])
    record.questions, record.waiting_on = list(stored["questions"]), list(stored["waiting_on"])
    record.once, record.outcome = dict(stored["once"]), stored.get("outcome")
    if record.outcome is not None and "error" in record.outcome:
        record.outcome = {**record.outcome, "exception": rebuild_error(*record.outcome["error"])}
    if "writes" in stored:
        record.writes = copy_tree(stored["writes"]).copy
    for fields in stored["journal"]:
        child = ChildRecord(**{name: fields[name] for name in _ENTRY_FIELDS})
        child.routes = dict(child.routes)
        child.error = rebuild_error(*fields["error"]) if "error" in fields else None
        record.journal.append(child)
    return record


def _dump_child(child: ChildRecord) -> dict[str, Any]:
    live = vars(child).copy()
    if (run := live["run"]) is not None and live["begun"]:
        live["snapshot"] = run.snapshot()
        if child.run is not run:  # It ended meanwhile, and the child may already serve another call.
            return _dump_child(child)
    error = {} if live["error"] is None else {"error": describe_error(live["error"])}
    return {**{name: live[name] for name in _ENTRY_FIELDS}, "routes": child.routes.copy(), **error}
