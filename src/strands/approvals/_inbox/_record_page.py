"""The record of answers, as a page and as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable
from datetime import date, datetime, time, timezone
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from .._listing import Listing, read_log
from . import _wording as wording
from ._text import as_json, matches, spelled_out, utc
from ._visit import Visit
from ._wording import Entry

_SEARCHED = ("id", "session_id", "name", "path", "tool_use", "reason", "response", "by", "requested_by", "ran_with")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one, whatever the quotes say.
_FORMULA_AFTER_BREAK = re.compile(r'([;\t\n])(?=[\s"]*[-=+@])')

_TEXT_COLUMNS: dict[str, Callable[[Entry], Any]] = {
    "Decision": lambda entry: wording.decision(entry).text,
    "By": lambda entry: ", ".join(wording.people(entry)),
    "Requested by": lambda entry: entry.get("requested_by"),
    "Subject": wording.subject,
    "Input asked": lambda entry: entry["tool_use"] and entry["tool_use"].get("input"),
    "Input edited": wording.edit_in,
    "Input that ran": lambda entry: entry.get("ran_with"),
    "Note": wording.note,
    "Answer": lambda entry: entry["response"] if entry["decision"] == "answer" else None,
    "Outcome": wording.outcome,
    "Question": lambda entry: entry["name"],
    "Reason": lambda entry: entry["reason"],
    "Agents": lambda entry: " > ".join(entry["path"]),
    "Session": lambda entry: entry["session_id"],
    "Id": lambda entry: entry["id"],
}


def show(visit: Visit) -> Response:
    found = _search(visit)
    page = visit.page_of(found.items)
    return visit.render("record.html", page=page, decisions=wording.DECISIONS, damaged=found.damaged)


def export(visit: Visit) -> Response:
    """Give every entry that the filters find, on all pages."""
    found = _search(visit)
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow(["Answered (UTC)", "Asked (UTC)", *_TEXT_COLUMNS])
    for entry in found.items:
        times = [_time_cell(entry["answered_at"]), _time_cell(entry["asked_at"])]
        writer.writerow(times + [_text_cell(column(entry)) for column in _TEXT_COLUMNS.values()])
    for damage in found.damaged:  # An export must not look complete when it is not.
        row = {"Decision": "Unreadable", "Outcome": damage.problem, "Session": damage.session_id}
        writer.writerow(["", ""] + [_text_cell(row.get(title)) for title in _TEXT_COLUMNS])
    headers = {"Content-Disposition": 'attachment; filename="approvals.csv"'}
    # Excel needs the byte order mark to read the file as UTF-8.
    return Response(output.getvalue().encode("utf-8-sig"), media_type="text/csv", headers=headers)


def _search(visit: Visit) -> Listing[Entry]:
    first = _day(visit.query("from"), date.min)
    last = _day(visit.query("to"), date.max)
    since = None if first == date.min else datetime.combine(first, time.min, timezone.utc)
    log = read_log(visit.store, since=since)
    entries = [
        entry
        for entry in reversed(log.items)
        if utc(entry["answered_at"]).date() <= last
        and visit.query("decision") in ("", entry["decision"])
        and matches(visit.query("q"), [entry.get(name) for name in _SEARCHED])
    ]
    return Listing(entries, log.damaged)


def _day(text: str, otherwise: date) -> date:
    try:
        return date.fromisoformat(text) if text else otherwise
    except ValueError:
        raise HTTPException(400, f"{text!r} is not a date. Write it as year-month-day, such as 2026-01-31.") from None


def _time_cell(seconds: float | None) -> str:
    return "" if seconds is None else utc(seconds).strftime("%Y-%m-%d %H:%M:%S")


def _text_cell(value: Any) -> str:
    """Put an apostrophe before whatever a spreadsheet might read as a formula, a number or a date."""
    if value is None or value == "":
        return ""
    text = spelled_out(value) if isinstance(value, str) else as_json(value)
    text = _FORMULA_AFTER_BREAK.sub(r"\1'", text)
    return text if text[0].isalpha() or text[0] in "{[" else f"'{text}"
