"""Telling whether a stored pause is still the one that this process knows."""

import os
from collections.abc import Mapping
from typing import Any

from .._base.codec import dumps, json_form

KEY = "cascade"
_REMEMBERED = 8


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
        self._known = [] if loaded is None else [loaded]
        self._writers: list[str] = []
        self._count = 0

    def succeed(self, earlier: "Revision") -> None:
        """Loading a snapshot does not make the session's record any less this process's own."""
        self._known = earlier._known[-_REMEMBERED:] + self._known  # noqa: SLF001
        self._writers, self._count = earlier._writers, earlier._count  # noqa: SLF001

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
        if stored not in self._known and stored.partition(":")[0] not in self._writers:
            return False
        self._known, self._writers = [stored], self._writers[-1:]
        return True


def progress_of(pause: Mapping[str, Any]) -> list[int]:
    """Count the answers and the results in a stored pause."""
    answers = sum(question.get("response") is not None for question in pause.get("interrupts", {}).values())
    return [answers, len((pause.get("pending_tool_execution") or {}).get("completed_tool_results", ()))]


def revision_in(pause: Mapping[str, Any]) -> str | None:
    """Name the revision of a stored pause. None means that there is no pause, and no resume under way."""
    ours = pause.get("context", {}).get(KEY)
    # Upstream keeps our part of a pause while it answers some of the questions.
    if ours is not None and ours.get("progress") == progress_of(pause):
        return str(ours.get("revision"))
    if not pause.get("activated"):
        return None
    import hashlib

    return "upstream-" + hashlib.sha256(dumps(json_form(pause), canonical=True).encode()).hexdigest()[:16]
