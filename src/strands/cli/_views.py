"""Questions and answers as lines of text. Nothing is shortened: a person may approve from any of these views."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from ..interrupt._decisions import decision_in, detail_of

_DECISIONS = {"approve": "approved", "reject": "rejected", "expire": "expired", "abandon": "abandoned"}
_OUTCOMES = {None: "not acted on yet", "started": "started, with no result yet", "unknown": "unknown: it may have run"}
_HINTS = {
    "expired": "It counts as rejected. `continue {id}` tells the agent.",
    "unfinished": "The resume is still running, or was cut short. `continue {id}` takes it up.",
}
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def summary(item: dict[str, Any]) -> Iterator[str]:
    """`item` is `Waiting.to_dict()`."""
    yield "  ".join([item["id"], item["status"], f"session {item['session_id']}", *_ages(item)])
    yield from _subject(item)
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
    yield _row("outcome", _OUTCOMES.get(entry["outcome"], entry["outcome"]))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _subject(fields: dict[str, Any]) -> Iterator[str]:
    call, reason = fields["tool_use"], fields["reason"]
    yield _row("agents", " > ".join(fields["path"]))
    if call is not None:
        yield _row("tool", call["name"])
        yield _row("input", as_json(call.get("input")))
    # As JSON, since Python takes 1 and true for equal.
    if call is None or as_json(reason) != as_json({"tool": call["name"], "input": call.get("input")}):
        yield _row("asks", fields["name"])
        if reason is not None:
            yield _row("reason", as_json(reason))


def _answer(decision: str | None, response: Any) -> Iterator[str]:
    if decision is not None:
        by = detail_of(response, "by")
        yield _row("answer", _DECISIONS[decision] + (f" by {by}" if by else ""))
    yield from _details(decision or "answer", response)


def _details(decision: str, response: Any) -> Iterator[str]:
    if decision == "answer":
        yield _row("answer", as_json(response))
    elif (edit := detail_of(response, "input")) is not None:
        yield _row("edited", as_json(edit))
    elif decision == "reject" and (message := detail_of(response, "message")):
        yield _row("message", message)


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
