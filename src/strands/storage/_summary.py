"""What an index keeps of a stored record, so that a listing reads only the records that can be on its page."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, runtime_checkable

from ..interrupt._revision import KEY

_RECORD_NAMES = ("snapshot_latest.json", "agent.json", "multi_agent.json")
_NEVER = 1e18


class Summary(NamedTuple):
    """Bounds on the times in one record. A pair is None if the record has nothing of that kind.

    Attributes:
        always_read: True where bounds cannot be given: a resume or a turn is under way, or the record is damaged.
        first_asked: With `last_asked`, when the open questions were asked.
        first_expiry: With `last_expiry`, when they expire.
        first_answered: With `last_answered`, the times in the record of answers. An expiry counts as an answer.
    """

    always_read: bool | None = None
    first_asked: float | None = None
    last_asked: float | None = None
    first_expiry: float | None = None
    last_expiry: float | None = None
    first_answered: float | None = None
    last_answered: float | None = None


class IndexedRecord(NamedTuple):
    """A record that an index has found. Nothing in it, or in any that follows, is older than `earliest`."""

    key: str
    data: bytes
    earliest: float


@runtime_checkable
class PauseIndex(Protocol):
    """Blobs that keep a `Summary` with each record. They may give a record too many, and never one too few."""

    def waiting_records(self, *, since: float, status: str | None, now: float) -> Iterator[IndexedRecord]:
        """Give the records that may hold a question of that status, asked at `since` or later."""

    def answered_records(self, *, since: float) -> Iterator[IndexedRecord]:
        """Give the records that may hold an answer from `since` or later."""


def summary_of(key: str, data: bytes) -> Summary:
    if key.rpartition("/")[2] not in _RECORD_NAMES:
        return Summary()
    try:
        return _summarize(_holder_in(json.loads(data)))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return Summary(always_read=True)  # The listing will report it.


def _holder_in(record: Any) -> Any:
    """Find what has `interrupt_state`, in a snapshot or in a repository's record, of an agent or of a team."""
    if "scope" not in record:
        return record.get("_internal_state", {})
    return record["data"] if record["scope"] == "agent" else record["data"]["state"].get("_internal_state", {})


def _summarize(holder: Any) -> Summary:
    pause = holder.get("interrupt_state") or {"activated": False, "context": {}}
    ours = pause["context"].get(KEY, {})
    ledger = holder.get(KEY) or {}
    questions = pause["interrupts"].items() if pause["activated"] else ()
    origins = [ours.get("questions", {}).get(name, {}) for name, each in questions if each.get("response") is None]
    is_unfinished = ours.get("resuming") is not None or (pause["activated"] and not origins)
    # A note of an abandoned question hides that question in the session of a sub-agent, whenever it was asked.
    if is_unfinished or ledger.get("abandoned"):
        return Summary(always_read=True)
    asked = [origin.get("asked_at") or 0 for origin in origins]
    expiries = [origin.get("expires_at") or _NEVER for origin in origins]
    answered = [entry["answered_at"] for entry in ledger.get("log", ())]
    answered += [expiry for expiry in expiries if expiry != _NEVER]
    if ledger.get("paged"):  # The older answers are in other files, with times that this record does not tell.
        answered += [0, _NEVER]
    return Summary(None, *_bounds(asked), *_bounds(expiries), *_bounds(answered))


def _bounds(times: list[float]) -> tuple[float | None, float | None]:
    return (float(min(times)), float(max(times))) if times else (None, None)
