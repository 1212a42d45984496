"""Honouring a subclass that replaces the private reader or writer which 1.70.0's record managers have."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .._base.codec import as_stored
from ..storage._blobs import Blobs
from ..types.exceptions import SessionException
from ._stored import encode, expect_object, understanding, using_store

_PATH_METHODS = ("_get_session_path", "_get_agent_path", "_get_message_path", "_get_multi_agent_path")

# The writer's signature has no room to say that a record must be new.
_must_be_new: ContextVar[str | None] = ContextVar("must_be_new", default=None)


def refuse_other_layout(manager: object, base: type) -> None:
    """Ignoring such an override would start an empty session beside the one that the subclass has stored."""
    for name in _PATH_METHODS:
        if getattr(type(manager), name) is not getattr(base, name):
            raise TypeError(
                f"{type(manager).__name__} overrides {name}, but the layout under a {base.__name__} is fixed. Choose"
                " the place with the constructor's arguments, or give a RepositorySessionManager your own repository."
            )


def write_through(writer: Callable[[str, Any], None], path: str, data: bytes, *, overwrite: bool) -> None:
    """Give a record to a subclass's writer. If that ends in `write_json`, a race to create it still has one winner."""
    token = _must_be_new.set(None if overwrite else path)
    try:
        writer(path, as_stored(data))
    finally:
        _must_be_new.reset(token)


def write_json(blobs: Blobs, key: str, path: str, data: dict[str, Any]) -> None:
    with using_store():
        if not blobs.write(key, encode(data, path), overwrite=_must_be_new.get() != path):
            raise SessionException(f"{blobs.locate(key)} already exists. Read or update it instead.")


def read_json(blobs: Blobs, key: str) -> dict[str, Any] | None:
    """Give a record as it is stored, with its bytes still encoded."""
    with using_store():
        data = blobs.read(key)
    with understanding(blobs.locate(key)):
        return None if data is None else expect_object(as_stored(data), "its content")
