"""Warns of a subclass's private method that strands-agents 1.70.0 would call, and that nothing calls here.

People override such methods for guardrails and audits, so one must not be passed over in silence.
"""

from itertools import takewhile
from typing import Any

from .replay import load


class ChecksOverrides:
    """A base for our root classes. It checks each subclass from outside this package as that class is made."""

    __slots__ = ()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if not _is_ours(cls):
            _warn_of_unused_overrides(cls)


def _is_ours(cls: type) -> bool:
    return cls.__module__.partition(".")[0] == "strands"


def _warn_of_unused_overrides(cls: type) -> None:
    defined = _new_private_names(cls)
    if not defined:
        return
    table = load("strands._base._upstream_methods").METHODS_BY_CLASS
    our_bases = [base for base in cls.__mro__ if _is_ours(base)]
    called_upstream = {name for base in our_bases for name in table.get(base.__name__, "").split()}
    called_here = {name for base in our_bases for name in vars(base)}
    for name in sorted((defined & called_upstream) - called_here):
        load("strands._base.warn").warn_caller(
            f"{cls.__qualname__} defines {name}. strands-agents 1.70.0 calls that private method of "
            f"{our_bases[0].__name__}, but Strands Cascade does not. Move its work to a public method, a hook or "
            "middleware. If only your own code calls it, rename it."
        )


def _new_private_names(cls: type) -> set[str]:
    """Give the private names of a class and its mixins. A parent that has been checked already is left out."""
    foreign = takewhile(lambda each: not _is_ours(each), cls.__mro__)
    unchecked = [each for each in foreign if each is cls or not issubclass(each, ChecksOverrides)]
    return {name for each in unchecked for name in vars(each) if _is_private(name)}


def _is_private(name: str) -> bool:
    # The standard library puts `_abc_impl` and `_is_protocol` on classes. They must not load the table.
    return name.startswith("_") and not name.startswith(("__", "_abc_", "_is_protocol"))
