"""Going through the stored records of a store, by its index where it has one. Nothing here writes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, NoReturn, TypeVar

from .._base.bridge import run_without_loop
from ..interrupt._state import InterruptState
from ..session._answer_pages import PAGED
from ..session._stored import encode
from ..session._stored_record import STEPS, BlockingFiles, StoredRecord
from ..storage._folder_blobs import FolderBlobs
from ..storage._summary import IndexedRecord, PauseIndex
from ..types.exceptions import SessionException, StorageError
from ._places import Place, find_places, place_at
from ._record import state_in
from ._stores import Reader

T = TypeVar("T")
Progress = Callable[[int], object]

_PARALLEL_READS = 10  # The size of botocore's connection pool.


@dataclass(frozen=True)
class Damage:
    """A stored file that could not be read. Something may be waiting in it.

    Attributes:
        session_id: The session that it belongs to.
        location: Its path or URL.
        problem: The error, as text.
    """

    session_id: str
    location: str
    problem: str


class _Record(NamedTuple):
    place: Place
    data: bytes | StorageError | None
    earliest: float = 0


@dataclass
class Scan:
    """One pass over a store, or over one session of it."""

    reader: Reader
    session_id: str | None
    progress: Progress | None

    def collect(
        self,
        query: Callable[[PauseIndex], Iterable[IndexedRecord]],
        extract: Callable[[InterruptState, Place, str], list[T]],
        is_enough: Callable[[list[T], float], bool],
        *,
        with_log: bool,
    ) -> tuple[list[T], list[Damage]]:
        """Give what `extract` finds in each record, and the records that cannot be read.

        Args:
            query: Picks the records, on a store with an index. Elsewhere all are read.
            is_enough: Gets the items so far, and a time that no later item is older than. True ends the pass.
        """
        items: list[T] = []
        damaged: list[Damage] = []
        is_indexed = self.session_id is None and isinstance(self.reader, PauseIndex)
        records = self._from_index(query(self.reader)) if is_indexed else self._read_all()  # type: ignore[arg-type]
        next_check = 1
        for count, (place, data, earliest) in enumerate(records, 1):
            if is_indexed and len(items) >= next_check:
                if is_enough(items, earliest):
                    break
                next_check = len(items) + len(items) // 8 + 1  # Growing gaps keep the cost of the checks linear.
            location = self.reader.locate(place.key)
            try:
                if isinstance(data, StorageError):
                    raise data
                if data is not None and (state := state_in(data, place, with_log=with_log)) is not None:
                    items += extract(state, place, location)
            except (StorageError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
                damaged.append(Damage(place.session_id, location, f"{type(error).__name__}: {error}"))
            if self.progress is not None:
                self.progress(count)
        return items, sorted(damaged, key=lambda damage: damage.location)

    def _from_index(self, found: Iterable[IndexedRecord]) -> Iterator[_Record]:
        seen: set[str] = set()
        for key, data, earliest in found:
            if key not in seen and (place := place_at(key)) is not None:
                seen.add(key)
                yield _Record(place, self._completed(place, data), earliest)

    def _read_all(self) -> Iterator[_Record]:
        places = find_places(self.reader, self.session_id)
        if isinstance(self.reader, (FolderBlobs, PauseIndex)):
            yield from map(self._read, places)
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_PARALLEL_READS, "strands-approvals") as pool:
            yield from pool.map(self._read, places)

    def _read(self, place: Place) -> _Record:
        try:
            data = self.reader.read(place.key)
            # The file is written before any message, so a second look cannot miss one that is only being created.
            has_only_messages = data is None and self.reader.list(place.folder + "messages/")
            if has_only_messages and (data := self.reader.read(place.key)) is None:
                raise StorageError("the file is missing, though the agent has messages")
        except StorageError as error:
            return _Record(place, StorageError(str(error)))
        return _Record(place, data and self._completed(place, data))

    def _completed(self, place: Place, data: bytes) -> bytes | StorageError:
        """Add the steps of a resume and the paged answers to a record that has some. Most have neither."""
        if f'"{STEPS}"'.encode() not in data and f'"{PAGED}"'.encode() not in data:
            return data
        files = BlockingFiles(self.reader.read, _refuse_change, _refuse_change)
        try:
            record = run_without_loop(StoredRecord(files, place.key, place.layout.pause_at, self.reader.locate).read)
            return data if record is None else encode(record, place.key)
        except (StorageError, SessionException) as error:
            return StorageError(str(error))


def _refuse_change(key: str, data: bytes = b"") -> NoReturn:
    raise StorageError(f"A listing must not change {key}")
