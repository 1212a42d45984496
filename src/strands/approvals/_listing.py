"""Reading a whole store for what waits and what was answered. Nothing here writes, or builds an agent."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from .._base.bridge import run_without_loop
from ..interrupt._state import InterruptState
from ..session._answer_pages import PAGED
from ..session._stored import encode
from ..session._stored_record import STEPS, BlockingFiles, StoredRecord
from ..storage._blobs import Blobs
from ..storage._folder_blobs import FolderBlobs
from ..types.exceptions import ResumeConflictError, SessionException, StorageError
from ._places import Place, Store, find_places, open_store
from ._record import log_in, state_in, waiting_in
from ._waiting import Waiting

T = TypeVar("T")
Progress = Callable[[int], object]

_SHORTEST_ID = 4
_PARALLEL_READS = 10  # The size of botocore's connection pool.


@dataclass(frozen=True)
class Damage:
    """A stored file that could not be read. Something may be waiting in it."""

    session_id: str
    location: str
    problem: str


@dataclass
class Listing(Generic[T]):
    """What was found in a store, oldest first, and what could not be read."""

    items: list[T] = field(default_factory=list)
    damaged: list[Damage] = field(default_factory=list)


def list_waiting(store: Store, *, session_id: str | None = None, progress: Progress | None = None) -> Listing[Waiting]:
    """Find what is waiting in every session of a store, in either layout.

    Args:
        store: A folder, an `s3://bucket/prefix` URL, a `LocalFileStorage` or an `S3Storage`.
        session_id: Read only this session.
        progress: Called with the number of files read so far, after each.

    Raises:
        StorageError: The store as a whole cannot be listed.
    """
    given_up: set[tuple[str, float]] = set()

    def extract(state: InterruptState, place: Place, location: str) -> list[Waiting]:
        # A sub-agent with a session of its own hears that its question was abandoned only when it is next called.
        times = [record["asked_at"] for record in state.ledger.log if record["outcome"] == "abandoned"]
        given_up.update((note[-1], asked_at) for note in state.ledger.abandoned for asked_at in times if asked_at)
        return waiting_in(state, place, location)

    found = _scan(store, session_id, progress, extract, with_log=False)
    still_wanted = [
        item for item in found.items if (item.interrupt.id, item.interrupt._origin.asked_at) not in given_up
    ]
    found.items = _topmost(still_wanted, Waiting.to_dict)
    found.items.sort(key=lambda item: (item.interrupt._origin.asked_at or 0, item.session_id))
    return found


def read_log(
    store: Store, *, session_id: str | None = None, progress: Progress | None = None
) -> Listing[dict[str, Any]]:
    """Give each answer in a store as plain JSON: who gave it, when, for which input, and what came of it."""
    found = _scan(store, session_id, progress, lambda state, place, _: log_in(state, place), with_log=True)
    found.items = _topmost(found.items, lambda entry: entry)
    found.items.sort(key=lambda entry: entry["answered_at"])
    return found


def find_waiting(store: Store, id: str, *, session_id: str | None = None, progress: Progress | None = None) -> Waiting:
    """Find one waiting question by its id, or by the first four or more characters of that.

    Raises:
        ResumeConflictError: It has been answered.
        LookupError: Nothing has that id, or more than one question does.
    """
    if len(id) < _SHORTEST_ID:
        raise LookupError(f"{id!r} is too short for an id. Give at least {_SHORTEST_ID} characters.")

    def matches(state: InterruptState, place: Place, location: str) -> list[tuple[str, Any]]:
        # Answered questions count, or a short id would slide to another question once its own is gone.
        named: list[tuple[str, Any]] = [(entry["id"], entry) for entry in log_in(state, place)]
        named += [(item.id, item) for item in waiting_in(state, place, location)]
        return [pair for pair in named if pair[0].startswith(id.lower())]

    found = _scan(store, session_id, progress, matches, with_log=True)
    by_id = dict(found.items)
    if len(by_id) > 1:
        raise LookupError(f"{id!r} is the start of {', '.join(sorted(by_id))}. Give more of it.")
    if not by_id:
        unread = "".join(f" {damage.location} could not be read." for damage in found.damaged)
        raise LookupError(f"No question in this store has the id {id!r}.{unread}")
    name, match = by_id.popitem()
    if isinstance(match, Waiting):
        return match
    by = f" by {match['by']}" if match["by"] else ""
    raise ResumeConflictError(f"{name} is settled already ({match['decision']}{by}). Nothing ran now.")


def _scan(
    store: Store,
    session_id: str | None,
    progress: Progress | None,
    extract: Callable[[InterruptState, Place, str], list[T]],
    *,
    with_log: bool,
) -> Listing[T]:
    blobs, found = open_store(store), Listing[T]()
    for count, (place, data) in enumerate(_read_all(blobs, find_places(blobs, session_id)), 1):
        try:
            if isinstance(data, StorageError):
                raise data
            if data is not None and (state := state_in(data, place, with_log=with_log)) is not None:
                found.items += extract(state, place, blobs.locate(place.key))
        except (StorageError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            found.damaged.append(Damage(place.session_id, blobs.locate(place.key), f"{type(error).__name__}: {error}"))
        if progress is not None:
            progress(count)
    found.damaged.sort(key=lambda damage: damage.location)
    return found


def _read_all(blobs: Blobs, places: Iterator[Place]) -> Iterator[tuple[Place, bytes | StorageError | None]]:
    def read(place: Place) -> tuple[Place, bytes | StorageError | None]:
        try:
            data = blobs.read(place.key)
            # The file is written before any message, so a second look cannot miss one that is only being created.
            if data is None and blobs.list(place.folder + "messages/") and (data := blobs.read(place.key)) is None:
                raise StorageError("the file is missing, though the agent has messages")
            return place, data and _completed(blobs, place, data)
        except (StorageError, SessionException) as error:
            return place, StorageError(str(error))

    if isinstance(blobs, FolderBlobs):
        yield from map(read, places)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_PARALLEL_READS, "strands-approvals") as pool:
        yield from pool.map(read, places)


def _completed(blobs: Blobs, place: Place, data: bytes) -> bytes:
    """Add the steps of a resume and the paged answers to a record that has some. Most have neither."""
    if f'"{STEPS}"'.encode() not in data and f'"{PAGED}"'.encode() not in data:
        return data
    files = BlockingFiles(blobs.read, blobs.write, blobs.delete)
    record = run_without_loop(StoredRecord(files, place.key, place.layout.pause_at, blobs.locate).read)
    return data if record is None else encode(record, place.key)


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
