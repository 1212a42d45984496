"""`@hook`, which marks a plugin's method as a callback."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, overload

from ..hooks._type_inference import infer_event_types

__all__ = ["hook"]

_Callback = TypeVar("_Callback", bound=Callable[..., None | Awaitable[None]])

_MARK = "_hook_event_types"


@overload
def hook(func: _Callback) -> _Callback: ...
@overload
def hook() -> Callable[[_Callback], _Callback]: ...
def hook(func: Any = None) -> Any:
    """Have a plugin's method called for the event that its parameter is annotated with, or for each of a union.

    Args:
        func: The method, sync or async. It is left out in the form `@hook()`.

    Raises:
        ValueError: The annotation is missing or is not a hook event.
    """
    if func is None:
        return hook
    setattr(func, _MARK, infer_event_types(func))
    return func


def events_of(member: object) -> list[Any]:
    """Return the event types that `@hook` found, or none for anything that it did not mark."""
    events = getattr(member, _MARK, None)
    return events if isinstance(events, list) else []
