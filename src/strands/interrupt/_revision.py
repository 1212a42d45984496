"""Telling whether a stored pause is still the one that this process knows."""

import os
from collections.abc import Mapping
from typing import Any

from .._base.codec import dumps, json_form

KEY = "cascade"


class Revision:
    """Names each stored step of a pause as `<writer>:<count>`.

    A name is compared and not the content, so a store that reformats values causes no false conflict.

    Attributes:
        loaded: The pause came out of a store, so that store once had it.
        unwritten: A run has only just paused, and nobody else can know of it yet.
        written: The name, and whether the run was paused and whether it was resuming, as a store last took them.
    """

    def __init__(self, loaded: str | None = None) -> None:
        self.name = loaded
        self.loaded = loaded is not None
        self.unwritten = False
        self.written: tuple[str | None, bool, bool] | None = None
        self._confirmed = loaded
        self._writers: list[str] = []
        self._count = 0

    def take_over(self) -> None:
        """Begin to write under a new name. Copies of this object, as after a fork, do not know it."""
        self._writers.append(os.urandom(8).hex())
        self.advance()

    def advance(self) -> None:
        if not self._writers:
            self._writers.append(os.urandom(8).hex())
        self._count += 1
        self.name = f"{self._writers[-1]}:{self._count}"

    def confirm(self, stored: str) -> bool:
        """Tell whether the stored revision is the one that was loaded, or one that was written from here."""
        if stored != self._confirmed and stored.partition(":")[0] not in self._writers:
            return False
        self._confirmed, self._writers = stored, self._writers[-1:]
        return True


def revision_in(pause: Mapping[str, Any]) -> str | None:
    """Name the revision of a stored pause. None means that there is no pause, and no resume under way."""
    if (ours := pause.get("context", {}).get(KEY)) is not None:
        return str(ours.get("revision"))
    if not pause.get("activated"):
        return None
    import hashlib

    return "upstream-" + hashlib.sha256(dumps(json_form(pause), canonical=True).encode()).hexdigest()[:16]
