"""Errors that a later attempt has to see again, perhaps in another process."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .._base.codec import copy_tree, storable_part
from .._base.replay import loaded


class CutOff(Exception):
    """Stands for the cancellation of a child by its own tool. Its argument is the seconds until then."""


class StillRunning(TimeoutError):
    """A tool has timed out on a thread. Another try would run beside it."""


# The stored names of our private errors. They look like module paths because the first release stored those, but
# they are fixed: the classes may move, and these may not change.
_WIRE_NAMES: dict[type, tuple[str, str]] = {
    CutOff: ("strands.interrupt._errors", "CutOff"),
    StillRunning: ("strands.tools._call_body", "StillRunning"),
}
_OWN_ERRORS = {wire_name: kind for kind, wire_name in _WIRE_NAMES.items()}


def errors_within(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and its causes, each with its members if it is a group."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        members = getattr(error, "exceptions", ())
        yield from (error, *(members if isinstance(members, (tuple, list)) else ()))
        error = error.__cause__


def describe_error(error: BaseException, levels: int = 3) -> list[Any]:
    """Give its module, class and message, and those of its arguments and attributes that have a JSON form."""
    details = storable_part({**vars(error), "args": error.args})
    wrapped = (item for item in vars(error).items() if levels and isinstance(item[1], Exception))
    inner = {name: describe_error(each, levels - 1) for name, each in wrapped}
    module, name = _WIRE_NAMES.get(type(error), (type(error).__module__, type(error).__qualname__))
    return [module, name, str(error), details, inner]


def rebuild_error(module: str, name: str, message: str, details: Any = (), inner: Any = ()) -> Exception:
    """Give an error of the same class, if that is loaded. Its own constructor does not run."""
    kind: Any = loaded(module)
    for part in name.split("."):
        kind = getattr(kind, part, None)
    kind = _OWN_ERRORS.get((module, name), kind)
    attributes = copy_tree(dict(details)) | {key: rebuild_error(*each) for key, each in dict(inner).items()}
    for args in (attributes.pop("args", [message]), [message]):
        with suppress(Exception):
            if issubclass(kind, Exception):
                error: Exception = kind.__new__(kind, *args)
                error.args = tuple(args)
                vars(error).update(attributes)
                if str(error) == message or args == [message]:
                    return error
    return RuntimeError(f"{name}: {message}")
