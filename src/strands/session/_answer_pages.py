"""Keeping the older part of the record of answers in pages beside the record, so that a turn does not write it again.

The record then has only the newest entries, and says under "paged" how many come before them. A page has its entries,
and the counts of the ids that they were issued under. A full page is never written again.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Container
from typing import Any

from ._stored import understanding

PAGED = "paged"
ENTRIES_PER_PAGE = 200
_MOST_ENTRIES_IN_THE_RECORD = 20

Json = dict[str, Any]


class AnswerPages:
    def __init__(
        self,
        read: Callable[[str], Awaitable[Json | None]],
        write: Callable[[str, Json], Awaitable[None]],
        folder: str,
        locate: Callable[[str], str],
    ) -> None:
        self._read = read
        self._write = write
        self._folder = folder
        self._locate = locate
        # What the pages are known to hold.
        self._entries: list[Json] = []
        self._issued: dict[str, int] = {}

    async def complete(self, ledger: Json) -> Json:
        """Give a stored ledger with its paged entries and ids put back."""
        count = ledger.get(PAGED, 0)
        if count != len(self._entries):
            await self._load(count)
        if not count:
            return ledger
        whole = {**ledger, "log": self._entries + ledger["log"], "issued": self._issued | ledger["issued"]}
        del whole[PAGED]
        return whole

    async def shorten(self, ledger: Json, pending: Container[str] | None) -> Json:
        """Give a ledger without what the pages hold. A long log is first added to them, up to the first `pending` id.

        With None for `pending`, no page is written.
        """
        log = ledger["log"]
        if log[: len(self._entries)] != self._entries:  # An older snapshot was loaded, or an outcome came late.
            self._remember([], {})
        if pending is not None and len(log) - len(self._entries) > _MOST_ENTRIES_IN_THE_RECORD:
            unpaged = range(len(self._entries), len(log))
            settled = next((position for position in unpaged if log[position]["id"] in pending), len(log))
            await self._store(log[:settled], ledger["issued"])
        if not self._entries:
            return ledger
        issued = dict(ledger["issued"].items() - self._issued.items())
        return {**ledger, "log": log[len(self._entries) :], "issued": issued, PAGED: len(self._entries)}

    async def _load(self, count: int) -> None:
        entries: list[Json] = []
        issued: dict[str, int] = {}
        for start in range(0, count, ENTRIES_PER_PAGE):
            key = self._key(start)
            page = await self._read(key)
            with understanding(self._locate(key)):
                # A page may be ahead of the record, if the process died between the two writes.
                wanted = min(count - start, ENTRIES_PER_PAGE)
                if page is None or len(page["log"]) < wanted:
                    raise ValueError("this part of the record of answers is missing, or too short")
                entries += page["log"][:wanted]
                issued.update(_ids_of(page["log"][:wanted], page["issued"]))
        self._remember(entries, issued)

    async def _store(self, log: list[Json], all_issued: dict[str, int]) -> None:
        if len(log) <= len(self._entries):
            return
        issued = self._issued.copy()
        first = len(self._entries) - len(self._entries) % ENTRIES_PER_PAGE
        for start in range(first, len(log), ENTRIES_PER_PAGE):
            entries = log[start : start + ENTRIES_PER_PAGE]
            page: Json = {"first": start, "log": entries, "issued": _ids_of(entries, all_issued)}
            await self._write(self._key(start), page)
            issued.update(page["issued"])
        self._remember([entry.copy() for entry in log], issued)

    def _remember(self, entries: list[Json], issued: dict[str, int]) -> None:
        self._entries = entries
        self._issued = issued

    def _key(self, start: int) -> str:
        return f"{self._folder}answers_{start // ENTRIES_PER_PAGE}.json"


def _ids_of(entries: list[Json], issued: dict[str, int]) -> dict[str, int]:
    return {entry["id"]: issued[entry["id"]] for entry in entries if entry["id"] in issued}
