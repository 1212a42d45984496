"""The few threads that renew every lease of the process. They end when the last lease does."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from .._base.forks import after_fork

_MOST_THREADS = 8

Renewal = Callable[[], None]


class _Schedule:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.intervals: dict[Renewal, float] = {}
        self.due: dict[Renewal, float] = {}  # A renewal that is running is not in here.
        self.threads = 0


_schedule = _Schedule()
after_fork(lambda: vars(_schedule).update(vars(_Schedule())))


def start(renewal: Renewal, interval: float) -> None:
    """Have the function called every `interval` seconds. It must not raise."""
    with _schedule.changed:
        _schedule.intervals[renewal] = interval
        _schedule.due[renewal] = time.monotonic() + interval
        if _schedule.threads < min(len(_schedule.intervals), _MOST_THREADS):
            threading.Thread(target=_serve, name="strands-lease", daemon=True).start()
            _schedule.threads += 1
        _schedule.changed.notify()


def stop(renewal: Renewal) -> None:
    with _schedule.changed:
        _schedule.intervals.pop(renewal, None)
        _schedule.due.pop(renewal, None)
        if not _schedule.intervals:
            _schedule.changed.notify_all()


def _serve() -> None:
    while (renewal := _next_due()) is not None:
        renewal()
        with _schedule.changed:
            if renewal in _schedule.intervals:
                _schedule.due[renewal] = time.monotonic() + _schedule.intervals[renewal]


def _next_due() -> Renewal | None:
    """Wait for a renewal to fall due. None means that no lease is left."""
    with _schedule.changed:
        while _schedule.intervals:
            due = _schedule.due
            first = min(due, key=due.__getitem__, default=None)
            seconds = None if first is None else due[first] - time.monotonic()
            if first is not None and due[first] <= time.monotonic():
                del due[first]
                return first
            _schedule.changed.wait(seconds)
        _schedule.threads -= 1
        return None
