"""The stored form of a pause, which docs/durability.md describes. Whoever dumps one holds `records_lock`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.codec import copy_tree, storable_part
from ._errors import describe_error, rebuild_error
from ._format_check import check_stored
from ._ledger import Ledger
from ._lifecycle import CallPhase, ChildPhase
from ._question import Interrupt, Origin
from ._records import CallRecord, ChildRecord
from ._revision import KEY, Revision, progress_of, revision_in
from ._state import InterruptState, PendingToolExecution
from ._upstream import older_batch

VERSION = 2

# The fields of an origin by their stored names.
_ORIGIN_FIELDS = {"hops" if name == "owner_distance" else name: name for name in Origin._fields if name != "reason"}
_CALL_FIELDS_SINCE_2 = ("declared", "spent_approval", "edit")
_CHILD_FIELDS = ("identity", "digest", "tools", "instructions", "begun", "snapshot", "result", "within")
_CHILD_FIELDS_SINCE_2 = ("prompt", "state", "step", "flow", "doubt", "dismissed")
# The stored "status" and "raised" of a child. Every other phase is stored as CUT_OFF is, which is what it amounts to
# if the process dies.
_CHILD_STATUS = {
    ChildPhase.PAUSED: ("paused", False),
    ChildPhase.FINISHED: ("finished", False),
    ChildPhase.FAILED: ("running", True),
    ChildPhase.CUT_OFF: ("running", False),
}


def dump_pause(state: InterruptState) -> dict[str, Any]:
    questions = state.interrupts.copy()
    context = copy_tree(state.context)
    stored = {
        "interrupts": {name: _dump_question(question) for name, question in questions.items()},
        "context": context,
        "activated": state.activated,
    }
    if not state.is_live:
        return stored
    batch = state.pending_tool_execution
    if batch is not None:
        stored["pending_tool_execution"] = {
            "assistant_message": batch.assistant_message,
            "completed_tool_results": list(batch.completed_tool_results),
        }
    context[KEY] = {
        "version": VERSION,
        "revision": state.revision.name,
        "progress": progress_of(stored),
        "questions": {name: _dump_origin(each._origin) for name, each in questions.items() if each._origin.kind},
        "scopes": {key: _dump_call(record) for key, record in state.records.copy().items()},
        "finished": state.finished[: 0 if batch is None else len(batch.completed_tool_results)],
        "resuming": copy_tree(state.resume_answers),
        "notes": copy_tree(state.notes),
    }
    if state.turn is not None and state.resume_answers is not None:
        context[KEY]["turn"] = state.turn
    return stored


def dump_ledger(ledger: Ledger) -> dict[str, Any]:
    if not (ledger.issued or ledger.log or ledger.abandoned or ledger.turns):
        return {}
    stored = {
        "version": VERSION,
        "issued": ledger.issued.copy(),
        "issuer": ledger.issuer,
        "log": [entry.copy() for entry in ledger.log],
        "abandoned": ledger.abandoned.copy(),
    }
    stored.update({name: value for name in ("grants", "turns") if (value := getattr(ledger, name))})
    return {KEY: stored}


def load_state(stored: Mapping[str, Any], ledger: Ledger) -> InterruptState:
    try:
        check_stored(stored, VERSION)
        state = _load_pause(stored["interrupt_state"], ledger)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"the stored pause is damaged ({type(error).__name__}: {error})") from error
    if stored.get(KEY) is not None:
        ledger.absorb(stored[KEY])
    return state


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
        if message["role"] != "assistant":
            raise TypeError("the paused batch was not asked for by the model")
        state.pending_tool_execution = PendingToolExecution(message, results)
    if (ours := data["context"].get(KEY)) is not None:
        for name in ours["questions"].keys() & state.interrupts.keys():
            question, origin = state.interrupts[name], ours["questions"][name]
            known = {field: origin[key] for key, field in _ORIGIN_FIELDS.items() if key in origin}
            if ours["version"] == 1:  # Its "exact" meant what "repeated" does now.
                known["repeated"] = known.pop("exact", False)
            question._origin = Origin(reason=copy_tree(question.reason), **known)
        state.records = {key: _load_call(record) for key, record in ours["scopes"].items()}
        state.finished = list(ours["finished"])
        state.resume_answers = copy_tree(ours["resuming"])
        state.turn = copy_tree(ours.get("turn"))
        state.notes = copy_tree(ours["notes"])
    return state


def _dump_question(question: Interrupt) -> dict[str, Any]:
    reason = question._origin.reason if question._origin.kind else question.reason
    return copy_tree({"id": question.id, "name": question.name, "reason": reason, "response": question.response})  # type: ignore[no-any-return]


def _dump_origin(origin: Origin) -> dict[str, Any]:
    fields = {key: value for key, field in _ORIGIN_FIELDS.items() if (value := getattr(origin, field))}
    if origin.defaults is not None:  # No defaults is not the same as none stored.
        fields["defaults"] = origin.defaults
    return {**fields, "path": list(origin.path)}


def _dump_call(record: CallRecord) -> dict[str, Any]:
    stored = {
        "cascaded": record.cascaded,
        "in_flight": record.in_flight,
        "attempt": record.tries,
        "request": record.request,
        "journal": [_dump_child(child) for child in record.journal],
        "once": record.once.copy(),
        "questions": record.questions.copy(),
        "waiting_on": list(record.waiting_on),
    }
    stored.update({name: value for name in _CALL_FIELDS_SINCE_2 if (value := getattr(record, name))})
    if record.outcome is not None:
        stored["outcome"] = _dump_outcome(record.outcome)
    if record.writes is not None and (writes := storable_part(record.writes())):
        stored["writes"] = writes
    return stored


def _dump_outcome(outcome: dict[str, Any]) -> dict[str, Any]:
    stored, call = outcome.copy(), outcome["tool_use"]
    if isinstance(call["input"], dict):  # A hook may have put in objects, which must not cost the result.
        stored["tool_use"] = {**call, "input": storable_part(call["input"])}
    if (error := stored.pop("exception", None)) is not None:
        stored["error"] = describe_error(error)
    return stored


def _load_call(stored: Mapping[str, Any]) -> CallRecord:
    record = CallRecord(_phase_of_call(stored))
    record.cascaded = stored["cascaded"]
    record.tries = stored["attempt"]
    record.request = stored["request"]
    record.journal = [_load_child(fields) for fields in stored["journal"]]
    record.once = dict(stored["once"])
    record.questions = list(stored["questions"])
    record.waiting_on = list(stored["waiting_on"])
    vars(record).update({name: stored[name] for name in _CALL_FIELDS_SINCE_2 if name in stored})
    record.outcome = stored.get("outcome")
    if record.outcome is not None and "error" in record.outcome:
        record.outcome = {**record.outcome, "exception": rebuild_error(*record.outcome["error"])}
    if "writes" in stored:
        record.writes = copy_tree(stored["writes"]).copy
    return record


def _phase_of_call(stored: Mapping[str, Any]) -> CallPhase:
    if stored.get("outcome") is not None:
        return CallPhase.RAN
    # READY and STOPPED are stored alike. Both wait for a resume, since nothing else loads a record and runs it.
    return CallPhase.RUNNING if stored["in_flight"] else CallPhase.STOPPED


def _dump_child(child: ChildRecord) -> dict[str, Any]:
    """A tool may have called thousands, so a finished child is dumped anew only once it has been claimed again."""
    if not child.is_finished or child.doubt is not None or child.dismissed:
        return _fields_of_child(child)
    dumped = child.dumped
    if dumped is None or dumped["identity"] is not child.identity or dumped["routes"] != child.routes:
        dumped = child.dumped = _fields_of_child(child)
    return dumped


def _fields_of_child(child: ChildRecord) -> dict[str, Any]:
    stored = {name: getattr(child, name) for name in _CHILD_FIELDS}
    stored["status"], stored["raised"] = _CHILD_STATUS.get(child.phase, _CHILD_STATUS[ChildPhase.CUT_OFF])
    stored.update({name: value for name in _CHILD_FIELDS_SINCE_2 if (value := getattr(child, name))})
    stored["routes"] = child.routes.copy()
    if child.run is not None and child.begun:
        stored["snapshot"] = child.run.capture_at_work() if child.run.session is None else None
    if child.error is not None:
        stored["error"] = describe_error(child.error)
    return stored


def _load_child(stored: Mapping[str, Any]) -> ChildRecord:
    status = (stored["status"], stored["raised"] and stored["status"] == "running")
    phase = {form: phase for phase, form in _CHILD_STATUS.items()}[status]
    child = ChildRecord(phase=phase, routes=dict(stored["routes"]), **{name: stored[name] for name in _CHILD_FIELDS})
    vars(child).update({name: stored[name] for name in _CHILD_FIELDS_SINCE_2 if name in stored})
    if "error" in stored:
        child.error = rebuild_error(*stored["error"])
    return child
