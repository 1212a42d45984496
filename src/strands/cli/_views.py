"""Questions and answers as lines of text. Nothing is shortened: a person may approve from any of these views."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from ..approvals._notifications import VERDICTS
from ..approvals._waiting import NESTED_TURN, TURN, TURN_ID
from ..interrupt._decisions import decision_in, detail_of
from ..interrupt._question import REPLAY_DIVERGED, UNKNOWN_OUTCOME
from ..interrupt._rules import allows_remembering

_DECISIONS = {**VERDICTS, "vote": "vote", "refused": "refused an answer", "revoke": "revoked"}
_OUTCOMES = {None: "not acted on yet", "started": "started, with no result yet", "unknown": "unknown: it may have run"}
_HINTS = {
    "expired": "It counts as rejected. `continue {id}` tells the agent.",
    "unfinished": "The resume is still running, or was cut short. `continue {id}` takes it up.",
}
_TURN_HINTS = {
    TURN: "The turn is still running, or was cut short. `continue {id}` takes it up.",
    NESTED_TURN: "This sub-agent's turn is still running, or was cut short. Continue its caller, or `abandon {id}`.",
}
_WAYS_TO_ANSWER = {
    UNKNOWN_OUTCOME: "Find out if it took effect. Then `answer {id} retry`, `answer {id} skip`, or answer its result.",
    REPLAY_DIVERGED: "`answer {id} same` continues the earlier call, `answer {id} new` runs another, or `reject {id}`.",
}
_APPROVAL_REASON = {"tool", "input", "doubt", "input_from_hooks", "tool_is_gone"}
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def summary(item: dict[str, Any]) -> Iterator[str]:
    """`item` is `Waiting.to_dict()`."""
    yield "  ".join([item["id"], item["status"], f"session {item['session_id']}", *_ages(item)])
    if item["interrupt_id"] == TURN_ID:
        yield _row("agents", " > ".join(item["path"]))
        yield _row("next", _TURN_HINTS[item["name"]].format(id=item["id"]))
        return
    yield from _subject(item)
    yield from _consequences(item)
    yield from _people(item)
    if item["status"] == "open" and item["name"] in _WAYS_TO_ANSWER:
        yield _row("next", _WAYS_TO_ANSWER[item["name"]].format(id=item["id"]))
    if item["status"] == "unfinished":
        decision = decision_in(item["response"], is_approval=item["is_approval"])
        yield from _answer(decision, item["response"])
    if item["status"] in _HINTS:
        yield _row("next", _HINTS[item["status"]].format(id=item["id"]))


def whole(item: dict[str, Any]) -> Iterator[str]:
    yield from summary(item)
    for label, name in (("asked", "asked_at"), ("expires", "expires_at")):
        if item[name] is not None:
            yield _row(label, _moment(item[name]))
    if item["schema"] is not None:
        yield _row("schema", as_json(item["schema"]))
    yield _row("stored", item["location"])
    yield _row("as", item["interrupt_id"])


def log_entry(entry: dict[str, Any]) -> Iterator[str]:
    verdict = _DECISIONS.get(entry["decision"], "answered") + (f" by {entry['by']}" if entry["by"] else "")
    yield f"{entry['id']}  {_moment(entry['answered_at'])}  session {entry['session_id']}  {verdict}"
    yield from _subject(entry)
    yield from _details(entry["decision"], entry["response"])
    if entry.get("ran_with") is not None and as_json(entry["ran_with"]) != as_json(entry["tool_use"]["input"]):
        yield _row("ran", as_json(entry["ran_with"]))
    if entry.get("remembered"):
        yield _row("granted", "by a remembered approval; nobody was asked")
    if entry["decision"] == "refused":
        yield _row("because", entry["outcome"])
    elif entry["decision"] in VERDICTS:
        yield _row("outcome", _OUTCOMES.get(entry["outcome"], entry["outcome"]))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _subject(fields: dict[str, Any]) -> Iterator[str]:
    call = fields["tool_use"]
    reason = fields["reason"]
    yield _row("agents", " > ".join(fields["path"]))
    if fields.get("requested_by") is not None:
        yield _row("for", fields["requested_by"])
    if call is not None:
        yield _row("tool", call["name"])
        yield _row("input", as_json(call.get("input")))
    if call is not None and _is_about(reason, call) and reason.keys() <= _APPROVAL_REASON:
        if "doubt" in reason:
            yield _row("again", reason["doubt"])
        if "input_from_hooks" in reason:
            yield _row("hooks", f"would make it {as_json(reason['input_from_hooks'])}")
        return
    yield _row("asks", fields["name"])
    if reason is not None:
        yield _row("reason", as_json(reason))


def _is_about(reason: Any, call: dict[str, Any]) -> bool:
    if not isinstance(reason, dict):
        return False
    # As JSON, since Python takes 1 and true for equal.
    return as_json([reason.get("tool"), reason.get("input")]) == as_json([call["name"], call.get("input")])


def _consequences(item: dict[str, Any]) -> Iterator[str]:
    if item["defaults"]:
        yield _row("default", as_json(item["defaults"]))
    if item["reruns"]:
        yield _row("reruns", f"An answer runs the code of {', '.join(item['reruns'])} again, from its first line.")


def _people(item: dict[str, Any]) -> Iterator[str]:
    for rule in item["rules"]:
        if rule["approvers"] is not None or rule["quorum"] > 1 or not rule["self_approval"]:
            names = "anyone" if rule["approvers"] is None else as_json(rule["approvers"])
            yield _row("needs", f"{rule['quorum']} of {names}{'' if rule['self_approval'] else ', not the requester'}")
    for vote in item["votes"]:
        yield _row("vote", f"{vote['by']}{'' if vote['response'] is None else ': ' + as_json(vote['response'])}")
    if item["is_approval"] and not all(rule["allow_edit"] for rule in item["rules"]):
        yield _row("edits", "are not allowed")
    if item["is_approval"] and allows_remembering(item["rules"]):
        yield _row("later", "`--remember tool` or `--remember input` also approves later calls in this session.")


def _answer(decision: str | None, response: Any) -> Iterator[str]:
    if decision is not None:
        by = detail_of(response, "by")
        yield _row("answer", _DECISIONS[decision] + (f" by {by}" if by else ""))
    yield from _details(decision or "answer", response)


def _details(decision: str, response: Any) -> Iterator[str]:
    is_value = response is not None and decision_in(response, is_approval=True) is None
    if decision == "answer" or is_value:
        yield _row("answer", as_json(response))
    if (edit := detail_of(response, "input")) is not None:
        yield _row("edited", as_json(edit))
    if decision == "reject" and (message := detail_of(response, "message")):
        yield _row("message", message)
    if voters := detail_of(response, "approved_by"):
        yield _row("votes", as_json(voters))
    if remember := detail_of(response, "remember"):
        yield _row("later", f"calls with this {remember} are approved too")


def _row(label: str, value: Any) -> str:
    return f"  {label:<8}{value}"


def _ages(item: dict[str, Any]) -> Iterator[str]:
    if item["asked_at"] is not None:
        yield f"asked {_span(time.time() - item['asked_at'])} ago"
    if item["expires_at"] is not None and item["status"] != "unfinished":
        left = item["expires_at"] - time.time()
        yield f"expires in {_span(left)}" if left > 0 else f"expired {_span(-left)} ago"


def _span(seconds: float) -> str:
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), ("s", 1))
    return f"{max(seconds, 0) // size:.0f} {unit}"


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(" ", "seconds")
