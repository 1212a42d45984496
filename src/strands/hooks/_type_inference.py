"""Which events a callback is for."""

import inspect
import types
import typing
from collections.abc import Callable, Iterable
from typing import Any

from ._base_event import BaseHookEvent

_WAY_OUT = "Annotate its first parameter with an event class, or pass event_type."


def infer_event_types(callback: Callable[..., Any]) -> list[type[Any]]:
    """Read the event class, or the union of them, from the annotation of the callback's first parameter."""
    names = [name for name in inspect.signature(callback).parameters if name not in ("self", "cls")]
    if not names:
        raise ValueError(f"The callback has no parameters, so we cannot infer event type. {_WAY_OUT}")
    function = callback if inspect.isroutine(callback) else type(callback).__call__
    try:
        hint = typing.get_type_hints(function).get(names[0])
    except (NameError, TypeError) as error:
        raise ValueError(
            f"The callback's annotations fail ({error}), so we cannot infer event type. {_WAY_OUT}"
        ) from error
    if hint is None:
        raise ValueError(f"{names[0]!r} has no type hint, so we cannot infer event type. {_WAY_OUT}")
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return checked_event_types(typing.get_args(hint) if is_union else [hint])


def checked_event_types(candidates: Iterable[Any]) -> list[type[Any]]:
    classes = [typing.get_origin(candidate) or candidate for candidate in candidates]
    if not classes:
        raise ValueError("event_type list cannot be empty")
    for each in classes:
        if each is type(None):
            raise ValueError("None is not a valid event type: a callback always gets an event")
        if not (isinstance(each, type) and issubclass(each, BaseHookEvent)):
            raise ValueError(f"Invalid event type: {each!r} must be a subclass of BaseHookEvent")
    return list(dict.fromkeys(classes))
