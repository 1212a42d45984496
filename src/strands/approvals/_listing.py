"""Reading a whole store for what waits and what was answered. Nothing here writes, or builds an agent."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import Any, Generic, Literal, TypeVar, get_args

from .._base.waiting import now
from ..interrupt._state import InterruptState
from ..storage._summary import IndexedRecord, PauseIndex
from ..types.exceptions import ResumeConflictError
from ._notifications import VERDICTS
from ._places import Place
from ._record import log_in, waiting_in
from ._scan import Damage as Damage
from ._scan import Progress, Scan
from ._stores import Store, with_reader, with_reader_async
from ._waiting import ID_LENGTH, Waiting

T = TypeVar("T")
Status = Literal["open", "expired", "unfinished"]
Verdict = Literal["approved", "rejected", "answered", "expired", "abandoned"]

_SHORTEST_ID = 4


@dataclass
class Listing(Generic[T]):
    """What was found in a store.

    Attributes:
        items: The questions or the answers, oldest first.
        damaged: The stored files that could not be read.
    """

    items: list[T] = field(default_factory=list)
    damaged: list[Damage] = field(default_factory=list)


def list_waiting(
    store: Store,
    *,
    session_id: str | None = None,
    status: Status | None = None,
    since: float | datetime | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
) -> Listing[Waiting]:
    """Find what is waiting in every session of a store, oldest first.

    A database finds it by an index. On any other store every session is read, whatever the filters are.

    Args:
        store: A folder, an `s3://bucket/prefix` URL, a database URL, or any `Storage`.
        session_id: Read only this session.
        status: Give only the "open", the "expired" or the "unfinished" items.
        since: Give only those asked at this time or later. A number is seconds since the epoch.
        limit: Give at most this many.
        progress: Called with the number of files read so far, after each.

    Raises:
        StorageError: The store as a whole cannot be listed.
        ValueError: The status is unknown, the limit is negative, or the URL cannot be understood.
    """
    page = _Page.of(since, limit, status, get_args(Status))
    return with_reader(store, lambda reader: _waiting(Scan(reader, session_id, progress), page))


async def list_waiting_async(
    store: Store,
    *,
    session_id: str | None = None,
    status: Status | None = None,
    since: float | datetime | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
) -> Listing[Waiting]:
    """Like `list_waiting`, without blocking the event loop. `progress` is called on another thread.

    Args:
        store: A folder, an `s3://bucket/prefix` URL, a database URL, or any `Storage`.
        session_id: Read only this session.
        status: Give only the "open", the "expired" or the "unfinished" items.
        since: Give only those asked at this time or later. A number is seconds since the epoch.
        limit: Give at most this many.
        progress: Called with the number of files read so far, after each.

    Raises:
        StorageError: The store as a whole cannot be listed.
        ValueError: The status is unknown, the limit is negative, or the URL cannot be understood.
    """
    page = _Page.of(since, limit, status, get_args(Status))
    return await with_reader_async(store, lambda reader: _waiting(Scan(reader, session_id, progress), page))


def read_log(
    store: Store,
    *,
    session_id: str | None = None,
    status: Verdict | None = None,
    since: float | datetime | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
) -> Listing[dict[str, Any]]:
    """Give each answer in a store as plain JSON, oldest first: who gave it, when, for what, and what came of it.

    Args:
        store: As for `list_waiting`.
        session_id: Read only this session.
        status: Give only the entries by which a question was "approved", "rejected", "answered", "expired" or
            "abandoned".
        since: Give only the answers from this time or later. A number is seconds since the epoch.
        limit: Give at most this many.
        progress: Called with the number of files read so far, after each.

    Raises:
        StorageError: The store as a whole cannot be listed.
        ValueError: The status is unknown, the limit is negative, or the URL cannot be understood.
    """
    page = _Page.of(since, limit, status, get_args(Verdict))
    return with_reader(store, lambda reader: _log(Scan(reader, session_id, progress), page))


async def read_log_async(
    store: Store,
    *,
    session_id: str | None = None,
    status: Verdict | None = None,
    since: float | datetime | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
) -> Listing[dict[str, Any]]:
    """Like `read_log`, without blocking the event loop. `progress` is called on another thread.

    Args:
        store: As for `list_waiting`.
        session_id: Read only this session.
        status: Give only the entries by which a question was "approved", "rejected", "answered", "expired" or
            "abandoned".
        since: Give only the answers from this time or later. A number is seconds since the epoch.
        limit: Give at most this many.
        progress: Called with the number of files read so far, after each.

    Raises:
        StorageError: The store as a whole cannot be listed.
        ValueError: The status is unknown, the limit is negative, or the URL cannot be understood.
    """
    page = _Page.of(since, limit, status, get_args(Verdict))
    return await with_reader_async(store, lambda reader: _log(Scan(reader, session_id, progress), page))


def find_waiting(store: Store, id: str, *, session_id: str | None = None, progress: Progress | None = None) -> Waiting:
    """Find one waiting question.

    Args:
        store: As for `list_waiting`.
        id: Its `Waiting.id`, or the first four or more characters of that.
        session_id: Read only this session, which is much quicker in a large store.
        progress: Called with the number of files read so far, after each.

    Raises:
        ResumeConflictError: It has been answered.
        LookupError: Nothing has that id, or more than one question does.
    """
    return with_reader(store, lambda reader: _find(Scan(reader, session_id, progress), id))


async def find_waiting_async(
    store: Store, id: str, *, session_id: str | None = None, progress: Progress | None = None
) -> Waiting:
    """Like `find_waiting`, without blocking the event loop. `progress` is called on another thread.

    Args:
        store: As for `list_waiting`.
        id: Its `Waiting.id`, or the first four or more characters of that.
        session_id: Read only this session, which is much quicker in a large store.
        progress: Called with the number of files read so far, after each.

    Raises:
        ResumeConflictError: It has been answered.
        LookupError: Nothing has that id, or more than one question does.
    """
    return await with_reader_async(store, lambda reader: _find(Scan(reader, session_id, progress), id))


@dataclass(frozen=True)
class _Page:
    """The part of a listing that the caller has asked for."""

    since: float
    limit: int | None
    status: str | None

    @classmethod
    def of(
        cls, since: float | datetime | None, limit: int | None, status: str | None, allowed: tuple[str, ...]
    ) -> _Page:
        if status is not None and status not in allowed:
            raise ValueError(f"status must be one of {', '.join(map(repr, allowed))}; {status!r} is not.")
        if limit is not None and limit < 0:
            raise ValueError(f"limit cannot be negative; got {limit!r}")
        return cls(since.timestamp() if isinstance(since, datetime) else float(since or 0), limit, status)

    def is_full(self, items: list[T], pick: Callable[[list[T]], list[T]], is_final: Callable[[T], bool]) -> bool:
        """Tell whether the items so far fill the page with ones that no later record can displace."""
        if self.limit is None or len(items) < self.limit:
            return False
        picked = pick(items)
        return len(picked) == self.limit and all(map(is_final, picked))


def _waiting(scan: Scan, page: _Page) -> Listing[Waiting]:
    given_up: set[tuple[str, float]] = set()

    def extract(state: InterruptState, place: Place, location: str) -> list[Waiting]:
        # A sub-agent with a session of its own hears that its question was abandoned only when it is next called.
        times = [record["asked_at"] for record in state.ledger.log if record["outcome"] == "abandoned"]
        given_up.update((note[-1], asked_at) for note in state.ledger.abandoned for asked_at in times if asked_at)
        return waiting_in(state, place, location)

    def pick(items: list[Waiting]) -> list[Waiting]:
        wanted = [item for item in items if (item.interrupt.id, _asked_at(item)) not in given_up]
        topmost = _topmost(wanted, _origin_of)
        matching = [item for item in topmost if page.status in (None, item.status) and _asked_at(item) >= page.since]
        return sorted(matching, key=lambda item: (_asked_at(item), item.session_id))[: page.limit]

    items, damaged = scan.collect(
        lambda index: index.waiting_records(since=page.since, status=page.status, now=now()),
        extract,
        lambda items, earliest: page.is_full(items, pick, lambda item: _asked_at(item) < earliest),
        with_log=False,
    )
    return Listing(pick(items), damaged)


def _asked_at(item: Waiting) -> float:
    """`strands-agents` stores no time, so its questions come first."""
    return item.interrupt._origin.asked_at or 0


def _origin_of(item: Waiting) -> dict[str, Any]:
    """Give the fields that `_topmost` compares, under their names in the record of answers."""
    origin = item.interrupt._origin
    return {
        "interrupt_id": item.interrupt.id,
        "path": origin.path,
        "tool_use": origin.tool_use,
        "asked_at": origin.asked_at,
    }


def _log(scan: Scan, page: _Page) -> Listing[dict[str, Any]]:
    def pick(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
        matching = [entry for entry in _topmost(entries, lambda entry: entry) if entry["answered_at"] >= page.since]
        matching = [entry for entry in matching if page.status in (None, VERDICTS.get(entry["decision"]))]
        return sorted(matching, key=lambda entry: entry["answered_at"])[: page.limit]

    entries, damaged = scan.collect(
        lambda index: index.answered_records(since=page.since),
        lambda state, place, _: log_in(state, place),
        lambda entries, earliest: page.is_full(entries, pick, lambda entry: entry["answered_at"] < earliest),
        with_log=True,
    )
    return Listing(pick(entries), damaged)


def _find(scan: Scan, id: str) -> Waiting:
    if len(id) < _SHORTEST_ID:
        raise LookupError(f"{id!r} is too short for an id. Give at least {_SHORTEST_ID} characters.")

    def query(index: PauseIndex) -> Iterable[IndexedRecord]:
        return chain(index.waiting_records(since=0, status=None, now=now()), index.answered_records(since=0))

    def matches(state: InterruptState, place: Place, location: str) -> list[tuple[str, Any]]:
        # Answered questions count, or a short id would slide to another question once its own is gone.
        named: list[tuple[str, Any]] = [(entry["id"], entry) for entry in log_in(state, place)]
        named += [(item.id, item) for item in waiting_in(state, place, location)]
        return [pair for pair in named if pair[0].startswith(id.lower())]

    found, damaged = scan.collect(query, matches, lambda found, _: bool(found) and len(id) == ID_LENGTH, with_log=True)
    by_id = dict(found)
    if len(by_id) > 1:
        raise LookupError(f"{id!r} is the start of {', '.join(sorted(by_id))}. Give more of it.")
    if not by_id:
        unread = "".join(f" {damage.location} could not be read." for damage in damaged)
        raise LookupError(f"No question in this store has the id {id!r}.{unread}")
    name, match = by_id.popitem()
    if isinstance(match, Waiting):
        return match
    by = f" by {match['by']}" if match["by"] else ""
    raise ResumeConflictError(f"{name} is settled already ({match['decision']}{by}). Nothing ran now.")


def _topmost(items: list[T], fields_of: Callable[[T], dict[str, Any]]) -> list[T]:
    """A sub-agent with a session of its own stores its question a second time. It is answered at the top."""
    described = [fields_of(item) for item in items]
    by_time: dict[float, list[dict[str, Any]]] = {}
    for fields in described:
        if fields["asked_at"] is not None:
            by_time.setdefault(fields["asked_at"], []).append(fields)

    def is_passed_up(inner: dict[str, Any]) -> bool:
        outers = (each for each in by_time.get(inner["asked_at"], ()) if len(each["path"]) > len(inner["path"]))
        return any(
            inner["interrupt_id"] in outer["interrupt_id"]
            and outer["path"][-len(inner["path"]) :] == inner["path"]
            and outer["tool_use"] == inner["tool_use"]
            for outer in outers
        )

    return [item for item, fields in zip(items, described, strict=True) if not is_passed_up(fields)]
