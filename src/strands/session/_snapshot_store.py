"""One session's snapshots in a storage. Unless the storage is a namespace already, they lie under `session/`.

```
<session>/scopes/agent/<id>/snapshots/snapshot_latest.json
<session>/scopes/agent/<id>/snapshots/immutable_history/snapshot_<uuid7>.json
<session>/scopes/multiAgent/<id>/snapshots/snapshot_latest.json
```
"""

import asyncio

from .._base.bridge import run_to_completion
from .._identifier import Identifier, is_uuid7, validate
from ..storage._blobs import Blobs
from ..storage._built_in import BlobStorage
from ..storage._fenced import with_leases
from ..storage.storage import Storage, is_namespaced
from ..types._snapshot import Snapshot
from ._stored import encode, expect_object, understanding, using_store
from ._stored_record import StoredRecord

_PARALLEL_DELETES = 10
_PAUSE_AT = {"agent": ("data",), "multiAgent": ("data", "state", "_internal_state")}


class SnapshotStore:
    """Keys are the storage's own, and so also those of `blobs`."""

    def __init__(self, storage: Storage, session_id: str) -> None:
        self.storage: Storage = with_leases(storage)
        self._records: dict[str, StoredRecord] = {}
        self._session_id = session_id
        self._folder = f"{session_id}/" if is_namespaced(storage) else f"session/{session_id}/"

    @property
    def blobs(self) -> Blobs | None:
        return self.storage._direct_blobs() if isinstance(self.storage, BlobStorage) else None

    def latest_key(self, owner_id: str, scope: str = "agent") -> str:
        key = self._snapshots_folder(owner_id, scope) + "snapshot_latest.json"
        if key not in self._records:
            self._records[key] = StoredRecord(self.storage, key, _PAUSE_AT[scope], self.locate)
        return key

    def record_at(self, latest_key: str) -> StoredRecord:
        return self._records[latest_key]

    def kept_key(self, agent_id: str, snapshot_id: str) -> str:
        return f"{self._kept_folder(agent_id)}snapshot_{checked_snapshot_id(snapshot_id)}.json"

    async def kept_ids(self, agent_id: str) -> list[str]:
        folder = self._kept_folder(agent_id)
        with using_store():
            found = await self.storage.list(folder)
        names = (key.removeprefix(folder + "snapshot_").removesuffix(".json") for key in found if key.endswith(".json"))
        return sorted(filter(is_uuid7, names))

    def locate(self, key: str) -> str:
        blobs = self.blobs
        return key if blobs is None else blobs.locate(key)

    async def read(self, key: str, scope: str) -> Snapshot | None:
        record = self._records.get(key) or StoredRecord(self.storage, key, _PAUSE_AT[scope], self.locate)
        if (content := await record.read()) is None:
            return None
        with understanding(self.locate(key)):
            snapshot = Snapshot.from_dict(content)
            expect_object(snapshot.data, "data")
            if snapshot.scope != scope:
                raise ValueError(f"its scope is {snapshot.scope!r}, not {scope!r}")
        return snapshot

    async def write(self, snapshot: Snapshot, *keys: str) -> None:
        """Store the snapshot under each key in turn."""
        # Not `to_dict`, which would copy the history.
        names = ("scope", "schema_version", "created_at", "data", "app_data")
        content = {name: getattr(snapshot, name) for name in names}
        for key in keys:
            if key in self._records:
                await self._records[key].write(content)
            else:  # A kept snapshot stands alone, with the whole record of answers in it.
                data = encode(content, self.locate(key))
                with using_store():
                    await self.storage.write(key, data)

    async def delete_all(self) -> None:
        """Remove the snapshots, and what context managers archived for the session in the same storage."""
        self._records.clear()
        with using_store():
            await self._delete_under(self._folder)
            if not is_namespaced(self.storage):
                await self._delete_under(f"context/{self._session_id}/")

    async def _delete_under(self, prefix: str) -> None:
        doomed = await self.storage.list(prefix)
        for start in range(0, len(doomed), _PARALLEL_DELETES):
            batch = map(self.storage.delete, doomed[start : start + _PARALLEL_DELETES])
            for outcome in await asyncio.gather(*batch, return_exceptions=True):  # No delete outlives a failed one.
                if isinstance(outcome, BaseException):
                    raise outcome
        if (blobs := self.blobs) is not None:  # The empty folders, and any draft that a killed writer left in them.
            await run_to_completion(blobs.delete, prefix)

    def _kept_folder(self, agent_id: str) -> str:
        return self._snapshots_folder(agent_id, "agent") + "immutable_history/"

    def _snapshots_folder(self, owner_id: str, scope: str) -> str:
        return f"{self._folder}scopes/{scope}/{checked_id(owner_id, Identifier.AGENT)}/snapshots/"


def checked_id(name: str, kind: Identifier) -> str:
    # Here an id is a whole part of the key, so these would name a neighbour's folder, or everyone's.
    if name.strip() in ("", ".", "..") or "\\" in name:
        raise ValueError(f"{name!r} is not a valid {kind.value} identifier: it must be usable as a folder's name.")
    return validate(name, kind)


def checked_snapshot_id(snapshot_id: str) -> str:
    if not is_uuid7(snapshot_id):
        raise ValueError(f"{snapshot_id!r} is not a valid snapshot id. Take one from list_snapshot_ids().")
    return snapshot_id
