"""Errors that a later pass has to see again, perhaps in another process."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .._base.replay import loaded


def errors_within(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and its causes, each with its members if it is a group."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        members = getattr(error, "exceptions", ())
        yield from (error, *(members if isinstance(members, (tuple, list)) else ()))
        error = error.__cause__


def describe_error(error: BaseException) -> list[str]:
    return [type(error).__module__, type(error).__qualname__, str(error)]


def rebuild_error(module: str, name: str, message: str) -> Exception:
    """Give an error of the same class, if that is loaded, with only its message. No constructor runs."""
    kind: Any = loaded(module)
    for part in name.split("."):
        kind = getattr(kind, part, None)
    with suppress(Exception):
        if issubclass(kind, Exception):
            error: Exception = kind.__new__(kind)
            error.args = (message,)
            str(error)
            return error
    return RuntimeError(f"{name}: {message}")
