"""The originals of what passes through the context.

A key is `<owner>_<position>`, and its value is JSON with bytes in base64. The owner of a tool result's items is the
call's id; that of other blocks is their message's `tracking_id`; a stretch of removed messages is `removed-<id>`.
"""

from __future__ import annotations

import base64
import builtins
import hashlib
import json
import logging
import re
from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING, Any

from .._base.codec import json_form
from .._history.content import Block, parts
from ..storage.storage import _EPHEMERAL, Storage, _NamespacedStorage, is_namespaced
from ..types.content import _ensure_tracking_id

if TYPE_CHECKING:
    from ..types.content import Message, Messages

logger = logging.getLogger(__name__)

_NOT_ARCHIVED = frozenset({"toolUse", "reasoningContent", "cachePoint", "injected"})


class Archive:
    """One agent's part of a storage. With `custom_archive_namespace`, a given namespace is used as it is."""

    def __init__(
        self, storage: Storage, session_id: str, agent_id: str, *, custom_archive_namespace: bool = False
    ) -> None:
        self._given = storage
        self._session: Storage | None = None
        self._entries = storage
        if not (custom_archive_namespace and is_namespaced(storage)):
            self._session = _NamespacedStorage(storage, f"context/{session_id}")
            self._entries = _NamespacedStorage(self._session, f"scopes/agent/{agent_id}")

    @property
    def storage_type_name(self) -> str:
        return type(self._given).__name__

    @property
    def is_durable(self) -> bool:
        """Whether the entries outlive the process."""
        return getattr(self._given, "_ephemeral", None) is not _EPHEMERAL

    async def store(self, block_id: str, block_index: int, data: bytes, *, keep_existing: bool = False) -> str:
        """Write one JSON entry, and return its key."""
        key = _key(block_id, block_index)
        if not keep_existing or await self._entries.read(key) is None:
            await self._entries.write(key, data)
        return key

    async def retrieve(self, reference: str) -> Any:
        """Give the entry under a key, or None."""
        data = await self._entries.read(_flat(reference))
        return None if data is None else json.loads(data)

    async def resolve(self, reference: str) -> builtins.list[Any]:
        """Give the entries that a placeholder's reference stands for: all of an owner's, or the one of a key."""
        if owned := [json.loads(data) for data in await self._owned_by(reference)]:
            return owned
        return [] if (entry := await self.retrieve(reference)) is None else [entry]

    async def list(self, prefix: str = "") -> builtins.list[str]:
        return await self._entries.list(prefix)

    async def delete(self, reference: str) -> None:
        await self._entries.delete(reference)

    async def ensure_archived(self, block: Block, message: Message, block_index: int) -> str | None:
        """Store a block unless it is there already, and return its reference. A failure is logged and gives None.

        Models reuse call ids. Other content under the same owner stays, and the newcomer gets a longer reference.
        """
        items = parts(block)
        if marks := [item["offloaded"] for item in items if "offloaded" in item]:
            return marks[0].get("ref")  # type: ignore[no-any-return]
        try:
            entries = [_encoded(item) for item in items]
            if "toolResult" in block:
                owner = _flat(block["toolResult"]["toolUseId"])
                return await self._file(owner, 0, entries, await self._owned_by(owner))
            owner = _flat(_ensure_tracking_id(message))
            held = await self._entries.read(_key(owner, block_index))
            return _key(await self._file(owner, block_index, entries, [held] if held else []), block_index)
        except Exception as error:
            logger.warning("A block could not be archived, so it cannot be fetched once it is offloaded: %s", error)
            return None

    async def store_message(self, message: Message, skip_tool_use_ids: Iterable[str] | None = None) -> None:
        """Archive each block that a strategy could take away."""
        skipped = set(skip_tool_use_ids or ())
        for position, block in enumerate(builtins.list(message["content"])):
            if _NOT_ARCHIVED.isdisjoint(block) and not (
                "toolResult" in block and block["toolResult"]["toolUseId"] in skipped
            ):
                await self.ensure_archived(block, message, position)

    async def store_removed(self, removed: Messages) -> str:
        """Archive whole messages as one entry, and return its reference."""
        data = _encoded(removed)
        await self.store(reference := f"removed-{_digest([data])}", 0, data)
        return reference

    async def forget(self, message: Message) -> None:
        """Delete all that was archived for a message."""
        owners = [block["toolResult"]["toolUseId"] for block in message["content"] if "toolResult" in block]
        for owner in map(_flat, [*owners, _ensure_tracking_id(message)]):
            for key in await self.list(owner):
                if re.fullmatch(r"(-[0-9a-f]{16})?_\d+", key.removeprefix(owner)):
                    await self.delete(key)

    async def take_snapshot(self) -> dict[str, Any]:
        return {key: await self.retrieve(key) for key in await self.list()}

    async def load_snapshot(self, entries: dict[str, Any]) -> None:
        for key in entries:
            await self._entries.write(key, _encoded(entries[key]))

    async def clear(self) -> None:
        await _empty(self._entries)

    async def clear_session(self) -> None:
        """Delete the entries of every agent in the session. A namespace of the user's may be shared, and stays."""
        if self._session is not None:
            await _empty(self._session)

    async def _owned_by(self, owner: str) -> builtins.list[bytes]:
        found: builtins.list[bytes] = []
        while (data := await self._entries.read(_key(owner, len(found)))) is not None:
            found.append(data)
        return found

    async def _file(self, owner: str, first: int, entries: builtins.list[bytes], held: builtins.list[bytes]) -> str:
        if held != entries:
            owner += f"-{_digest(entries)}" if held else ""
            for position, data in zip(count(first), entries):
                await self.store(owner, position, data)
        return owner


def _flat(name: str) -> str:
    """Ids and references come from a model, so none may name another folder."""
    return re.sub(r"[/\\\0]|^\.\.$", "_", name)


def _key(owner: str, position: int) -> str:
    return f"{_flat(owner)}_{position}"


def _encoded(value: Any) -> bytes:
    return json.dumps(json_form(value), default=lambda raw: base64.b64encode(raw).decode()).encode()


def _digest(entries: list[bytes]) -> str:
    return hashlib.sha256(b"\n".join(entries)).hexdigest()[:16]


async def _empty(storage: Storage) -> None:
    for key in await storage.list(""):
        await storage.delete(key)
