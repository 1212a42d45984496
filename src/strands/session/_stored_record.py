"""The record of one agent, Graph or Swarm, and the files beside it that keep its writes small.

A lease's first write and its last store the whole record. In between, a large record is not written again: each
commit adds a step with what has changed. So at rest a record is one file, as `strands-agents` stores it.

```
<folder>/step_<id>_<n>.json     the changes of a resume, on top of the record that names that id
<folder>/answers_<n>.json       the older part of the record of answers
```
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

from .._base.patches import apply_changes, changes_between
from ..interrupt._revision import KEY
from ..storage._held import folder_of
from ._answer_pages import AnswerPages
from ._stored import decode, encode, understanding, using_store

STEPS = "cascade_steps"
"""The key under which a record names its steps, while a resume is under way."""

# Below this size, the extra files cost more than writing the record again does.
_LEAST_BYTES_FOR_STEPS = 32_000


class Files(Protocol):
    async def read(self, key: str) -> bytes | None: ...
    async def write(self, key: str, data: bytes) -> None: ...
    async def delete(self, key: str) -> None: ...


class BlockingFiles:
    """Blocking functions as `Files`, for a record that is used through `run_without_loop`."""

    def __init__(
        self,
        read: Callable[[str], bytes | None],
        write: Callable[[str, bytes], object],
        delete: Callable[[str], None],
    ) -> None:
        self._read = read
        self._write = write
        self._delete = delete

    async def read(self, key: str) -> bytes | None:
        return self._read(key)

    async def write(self, key: str, data: bytes) -> None:
        self._write(key, data)

    async def delete(self, key: str) -> None:
        self._delete(key)


class StoredRecord:
    """Reads and writes one record. Its user makes one write at a time.

    Args:
        files: The store.
        key: The record's own key.
        pause_at: The fields that lead from the top of the record to what holds `interrupt_state`.
        locate: Names a key in messages.
    """

    def __init__(self, files: Files, key: str, pause_at: Sequence[str], locate: Callable[[str], str]) -> None:
        self._files = files
        self._key = key
        self._pause_at = pause_at
        self._locate = locate
        self._pages = AnswerPages(self._read_file, self._write_file, folder_of(key), locate)
        self._is_leased = False
        self._steps_id: str | None = None
        self._step_count = 0
        self.last_written: dict[str, Any] | None = None

    def set_leased(self, is_leased: bool) -> None:
        """Say whether this process holds the lease. Only then are the files beside the record written."""
        self._is_leased = is_leased
        self.write_whole_next()

    def write_whole_next(self) -> None:
        self.last_written = None

    async def read(self) -> dict[str, Any] | None:
        record = await self._read_file(self._key)
        return None if record is None else await self.complete(record)

    async def complete(self, record: dict[str, Any]) -> dict[str, Any]:
        """Add what the files beside it hold to a record that has just been read."""
        with understanding(self._locate(self._key)):
            if (steps_id := record.pop(STEPS, None)) is not None:
                await self._apply_steps(record, steps_id)
            holder = self._holder_in(record)
            if isinstance(ledger := holder.get(KEY), dict):
                holder[KEY] = await self._pages.complete(ledger)
        return record

    async def write(self, record: dict[str, Any]) -> None:
        """Store the record. The next write may be compared with it, so nobody may change it in place afterwards."""
        holder = self._holder_in(record)
        pause = holder.get("interrupt_state", {})
        is_resuming = pause.get("context", {}).get(KEY, {}).get("resuming") is not None
        if KEY in holder:
            # The entries of questions that the pause still holds may yet get their outcomes.
            pending = pause.get("interrupts", ()) if self._is_leased and not is_resuming else None
            ledger = await self._pages.shorten(holder[KEY], pending)
            record = _with_value(record, [*self._pause_at, KEY], ledger)
        previous = self.last_written
        self.last_written = None  # A write that raises may have landed, so the one after it is whole.
        if previous is not None and is_resuming:
            await self._append_step(previous, record)
        else:
            await self._write_whole(record, may_take_steps=self._is_leased and is_resuming)

    async def _append_step(self, previous: dict[str, Any], record: dict[str, Any]) -> None:
        changes = list(changes_between(previous, record))
        self._step_count += 1
        await self._write_file(self._step_key(self._steps_id, self._step_count), {"changes": changes})
        self.last_written = record

    async def _write_whole(self, record: dict[str, Any], *, may_take_steps: bool) -> None:
        outdated = [self._step_key(self._steps_id, number) for number in range(self._step_count, 0, -1)]
        data = encode(record, self._locate(self._key))
        steps_id = None
        if may_take_steps and len(data) >= _LEAST_BYTES_FOR_STEPS:
            steps_id = os.urandom(8).hex()
            data = encode({**record, STEPS: steps_id}, self._locate(self._key))
        with using_store():
            await self._files.write(self._key, data)
        self._steps_id = steps_id
        self._step_count = 0
        self.last_written = None if steps_id is None else record
        with suppress(Exception):  # No record names these steps any more, so they are only litter.
            for key in outdated:
                await self._files.delete(key)

    async def _apply_steps(self, record: dict[str, Any], steps_id: str) -> None:
        if not (isinstance(steps_id, str) and steps_id.isalnum()):
            raise ValueError(f"{steps_id!r} cannot name the steps of a resume")
        count = 0
        while (step := await self._read_file(key := self._step_key(steps_id, count + 1))) is not None:
            with understanding(self._locate(key)):
                apply_changes(record, step["changes"])
            count += 1
        if self.last_written is None:  # The next whole write deletes them.
            self._steps_id = steps_id
            self._step_count = count

    def _step_key(self, steps_id: str | None, number: int) -> str:
        return f"{folder_of(self._key)}step_{steps_id}_{number}.json"

    def _holder_in(self, record: dict[str, Any]) -> dict[str, Any]:
        holder: Any = record
        for name in self._pause_at:
            holder = holder.get(name) if isinstance(holder, dict) else None
        return holder if isinstance(holder, dict) else {}

    async def _read_file(self, key: str) -> dict[str, Any] | None:
        with using_store():
            data = await self._files.read(key)
        with understanding(self._locate(key)):
            return None if data is None else decode(data)

    async def _write_file(self, key: str, content: dict[str, Any]) -> None:
        data = encode(content, self._locate(key))
        with using_store():
            await self._files.write(key, data)


def _with_value(tree: dict[str, Any], path: Sequence[str], value: Any) -> dict[str, Any]:
    """Copy as much of a tree as it takes to put a value at a path."""
    return {**tree, path[0]: _with_value(tree[path[0]], path[1:], value) if path[1:] else value}
