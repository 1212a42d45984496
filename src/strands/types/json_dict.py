"""A key-value store that a session can always save."""

import copy
import json
from typing import Any

from .._base.forks import process_lock

_IMMUTABLE = frozenset({str, int, float, bool, type(None)})

# Held for two statements at a time. One lock for all leaves instances free to be pickled and deep-copied.
_writing = process_lock()


class JSONSerializableDict:
    """Holds JSON values by name. Values are copied on the way in and out, and any thread may use it.

    Args:
        initial_state: The values to start with, which are copied.

    Raises:
        ValueError: One of them has no JSON form.
    """

    def __init__(self, initial_state: dict[str, Any] | None = None) -> None:
        self._data: dict[str, Any] = _admit(initial_state) if initial_state else {}
        self._version = 0

    @property
    def version(self) -> int:
        """How many times `set` and `delete` were called, so that a store can skip a save."""
        return self._version

    def get(self, key: str | None = None) -> Any:
        """Return a copy of one value, or None if there is none. To change a value, `set` it again.

        Args:
            key: The value's name. Without it, the result is a dict of all values.
        """
        # A stored value is replaced and never edited, so it can be copied without the lock.
        return _copy(self._data.copy() if key is None else self._data.get(key))

    def set(self, key: str, value: Any) -> None:
        """Store a copy of the value.

        Args:
            key: A name that is not blank. Any earlier value under it is replaced.
            value: Anything that `json.dumps` takes.

        Raises:
            ValueError: The key is blank or not a string, or the value has no JSON form.
        """
        _check_key(key)
        value = _admit(value)
        with _writing:
            self._data[key] = value
            self._version += 1

    def delete(self, key: str) -> None:
        """Remove a value, if there is one.

        Args:
            key: The name that it was set under.

        Raises:
            ValueError: The key is blank or not a string.
        """
        _check_key(key)
        with _writing:
            self._data.pop(key, None)
            self._version += 1


def _check_key(key: object) -> None:
    if not isinstance(key, str):
        raise ValueError("Key cannot be None" if key is None else f"Key must be a string, not {type(key).__name__}")
    if key.isspace() or not key:
        raise ValueError("Key cannot be empty")


def _admit(value: Any) -> Any:
    if type(value) not in _IMMUTABLE:
        try:
            json.dumps(value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Value is not JSON serializable ({error}). Convert it to plain data first.") from error
    return _copy(value)


def _copy(value: Any) -> Any:
    kind = type(value)
    if kind in _IMMUTABLE:
        return value
    if kind is dict:
        return {key: _copy(item) for key, item in value.items()}
    if kind is list:
        return [_copy(item) for item in value]
    return copy.deepcopy(value)
