"""Turning records into bytes and back, and the errors of a store that fails or cannot be understood."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._base.codec import dumps_to_store, loads
from ..types.exceptions import SessionException, SnapshotException, StorageError


# Both are a SessionException, and also what programs already catch for the same fault.
class StoreFailure(SessionException, StorageError):
    """The store refused a read or a write."""


class UnreadableSession(SessionException, SnapshotException, ValueError):
    """What is stored is damaged, newer than this release, or made for a differently built agent."""


@contextmanager
def using_store() -> Iterator[None]:
    """Wrap calls to a store."""
    try:
        yield
    except StorageError as error:
        if isinstance(error, SessionException):
            raise
        raise StoreFailure(str(error)) from error


@contextmanager
def understanding(place: str) -> Iterator[None]:
    """Wrap code that interprets what was read from `place`, and so trips over any wrong shape in it."""
    try:
        yield
    except SessionException:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, SnapshotException) as error:
        raise UnreadableSession(
            f"Cannot restore {place} ({type(error).__name__}: {error}). It is left as it is. Open it with the"
            " release and the agent setup that wrote it, restore it from a backup, or use another session id."
        ) from error


def encode(value: Any, place: str) -> bytes:
    """Give the bytes to store at `place`."""
    try:
        return dumps_to_store(value).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise SessionException(f"Cannot store {place}: {error}") from error


def decode(data: bytes) -> dict[str, Any]:
    """Read the JSON object in a stored file."""
    return expect_object(loads(data), "its content")


def expect_object(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise TypeError(f"{name} should be a JSON object, not {type(value).__name__}")
    return value


def expect_message(value: Any) -> None:
    """Check as much of a stored message as loading it relies on."""
    message = expect_object(value, "a message")
    if not isinstance(message.get("role"), str) or not isinstance(message.get("content"), list):
        raise TypeError("a message should have a role and a list of content")
    if not isinstance(message.get("tracking_id") or "", str):
        raise TypeError("a tracking_id should be a string")
    for block in message["content"]:
        for kind in expect_object(block, "a content block").keys() & {"toolUse", "toolResult"}:
            if not isinstance(expect_object(block[kind], kind).get("toolUseId"), str):
                raise TypeError(f"a {kind} should have a toolUseId")
