"""Schema and validation for plain signatures without pydantic, whose import would double start-up time.

This must agree with `_model_input` wherever it answers. When in doubt it declines, and pydantic decides.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.codec import copy_tree
from ._plain_types import NotPlain, plain_type

_RESERVED_BY_PYDANTIC = ("_", "model_", "Config")
_UNSORTED_BY_PYDANTIC = ("default", "properties")  # It takes these names for schema keywords.


class Parameter(NamedTuple):
    """A parameter that the model fills. `default` is `...` if there is none; `notes` come from `Annotated`."""

    name: str
    annotation: Any
    default: Any
    description: str
    notes: tuple[Any, ...]


class PlainInput:
    """The input of a function whose every annotation is in `_plain_types`."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self._fields = []
        self._properties = {}
        for name, annotation, default, description, notes in parameters:
            special = name.startswith(_RESERVED_BY_PYDANTIC) or name in _UNSORTED_BY_PYDANTIC
            if special or any(type(note) is not str for note in notes):
                raise NotPlain
            schema, take = plain_type(annotation)
            keys = {**schema, "description": description}
            if default is not ...:
                keys["default"] = default = _plain_default(default)
                if default is not None:
                    take(default)
            self._fields.append((name, take, default))
            # In pydantic's order, so that the bytes sent, and any prompt cache of them, are the same.
            self._properties[name] = dict(sorted(keys.items()))

    @classmethod
    def of(cls, parameters: Sequence[Parameter]) -> "PlainInput | None":
        try:
            return cls(parameters)
        except NotPlain:
            return None

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"properties": copy_tree(self._properties)}
        if required := [name for name, _, default in self._fields if default is ...]:
            schema["required"] = required
        return {**schema, "type": "object"}

    def accept(self, given: Any) -> dict[str, Any] | None:
        """Return the function's arguments, or None if the input needs converting or is wrong."""
        if type(given) is not dict:
            return None
        arguments = {}
        try:
            for name, take, default in self._fields:
                if name in given:
                    arguments[name] = take(given[name])
                elif default is ...:
                    return None
                else:
                    arguments[name] = default.copy() if type(default) in (list, dict) else default
        except (NotPlain, RecursionError):
            return None
        return arguments


def _plain_default(default: Any) -> Any:
    kind = type(default)
    if default is None or kind in (str, int, bool) or (kind is float and math.isfinite(default)):
        return default
    if (kind is dict and not default) or (kind is list and all(type(item) is str for item in default)):
        return default.copy()
    raise NotPlain
