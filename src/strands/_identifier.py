"""Ids: checks on those that users choose, and time-ordered ones for snapshots."""

import enum
import os
import threading
import time


class Identifier(enum.Enum):
    """What an id names."""

    AGENT = "agent"
    SESSION = "session"


def validate(id_: str, type_: Identifier) -> str:
    """Return the id if it can stand as one segment of a path.

    Raises:
        ValueError: It holds a path separator.
    """
    if os.path.basename(id_) != id_:
        raise ValueError(f"{type_.value}_id={id_} | id cannot contain path separators")
    return id_


class _Ticker:
    """Hands out 60-bit stamps, milliseconds above a 12-bit sequence, that rise even if the clock falls back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last = 0

    def next(self) -> int:
        with self._lock:
            self._last = max(self._last + 1, time.time_ns() // 1_000_000 << 12)
            return self._last


_ticker = _Ticker()


def new_uuid7() -> str:
    """Make a version 7 UUID (RFC 9562) that sorts after every earlier one of this process."""
    stamp = f"{_ticker.next():015x}"
    noise = f"{int.from_bytes(os.urandom(8), 'big') >> 2 | 1 << 63:016x}"
    return f"{stamp[:8]}-{stamp[8:12]}-7{stamp[12:]}-{noise[:4]}-{noise[4:]}"


def is_uuid7(value: str) -> bool:
    """Tell whether the text is a version 7 UUID in its usual lower-case form."""
    import uuid

    try:
        parsed = uuid.UUID(value)
    except ValueError:
        return False
    return parsed.version == 7 and str(parsed) == value
