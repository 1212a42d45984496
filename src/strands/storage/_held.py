"""The claims that one storage object holds, through which its writes go so that they can be fenced."""

from __future__ import annotations

import os
from typing import Generic, Protocol, TypeVar

from ..types.exceptions import ResumeConflictError, StorageError
from .claims import Claim


class CannotClaim(StorageError):
    """The store has turned out to lack what a claim needs. It is used as one that cannot claim."""


class KeyedClaim(Claim, Protocol):
    key: str


C = TypeVar("C", bound=KeyedClaim)


class HeldClaims(Generic[C]):
    def __init__(self) -> None:
        self._by_process: dict[int, dict[str, dict[str, C]]] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._by_folder.get(folder_of(key), ())

    def add(self, claim: C) -> None:
        self._by_folder.setdefault(folder_of(claim.key), {})[claim.key] = claim

    def remove(self, claim: C) -> None:
        in_folder = self._by_folder.get(folder_of(claim.key), {})
        if in_folder.get(claim.key) is claim:
            del in_folder[claim.key]
            if not in_folder:
                self._by_folder.pop(folder_of(claim.key), None)

    def covering(self, key: str) -> C | None:
        """Give the claim on the key, or else one on a key in a folder above it."""
        folder = key
        while folder and self._by_folder:
            folder = folder_of(folder.removesuffix("/"))
            if in_folder := self._by_folder.get(folder, {}).copy():
                return in_folder.get(key) or next(iter(in_folder.values()))
        return None

    @property
    def _by_folder(self) -> dict[str, dict[str, C]]:
        return self._by_process.setdefault(os.getpid(), {})  # A forked child holds none of its parent's claims.


def folder_of(key: str) -> str:
    return key[: key.rfind("/") + 1]


def taken_over(place: str) -> ResumeConflictError:
    return ResumeConflictError(
        f"Another worker has taken over {place}, so this one has stopped. "
        "Build the agent anew to see where the session stands."
    )
