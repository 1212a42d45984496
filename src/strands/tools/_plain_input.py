"""Schema and validation for signatures of plain scalars, without pydantic, whose import would double start-up time.

This must agree with `_model_input` wherever it answers. When in doubt it declines, and pydantic decides.
"""

import math
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_EXACT_FLOATS = range(-(2**53), 2**53)
_RESERVED_BY_PYDANTIC = ("_", "model_", "Config")


class Parameter(NamedTuple):
    """A parameter that the model fills. `default` is `...` if there is none; `notes` come from `Annotated`."""

    name: str
    annotation: Any
    default: Any
    description: str
    notes: tuple[Any, ...]


class _Scalar(NamedTuple):
    name: str
    kind: type
    nullable: bool
    default: Any
    description: str


class PlainInput:
    """The input of a function that takes only `str`, `int`, `float` and `bool`, each perhaps `| None`."""

    def __init__(self, fields: list[_Scalar]) -> None:
        self._fields = fields

    @classmethod
    def of(cls, parameters: Sequence[Parameter]) -> "PlainInput | None":
        fields = [field for field in map(_as_scalar, parameters) if field]
        return cls(fields) if len(fields) == len(parameters) else None

    def schema(self) -> dict[str, Any]:
        # Keys go in pydantic's order, so that the bytes sent, and any prompt cache of them, are the same.
        schema: dict[str, Any] = {"properties": {field.name: _property(field) for field in self._fields}}
        if required := [field.name for field in self._fields if field.default is ...]:
            schema["required"] = required
        return {**schema, "type": "object"}

    def accept(self, given: Any) -> dict[str, Any] | None:
        """Return the function's arguments, or None if the input needs converting or is wrong."""
        if type(given) is not dict:
            return None
        arguments = {}
        for name, kind, nullable, default, _ in self._fields:
            value = given.get(name, ...)
            if type(value) is kind or (value is None and nullable):
                arguments[name] = value
            elif default is not ... and name not in given:
                arguments[name] = default
            elif kind is float and type(value) is int and value in _EXACT_FLOATS:
                arguments[name] = float(value)
            else:
                return None
        return arguments if given.keys() <= arguments.keys() else None


def _as_scalar(parameter: Parameter) -> _Scalar | None:
    name, annotation, default, description, notes = parameter
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    kind, *others = [option for option in options if option is not NoneType] or [NoneType]
    plain = (
        not others
        and type(kind) is type
        and kind in _JSON_TYPES
        and _plain_default(default, kind)
        and all(type(note) is str for note in notes)
        and not name.startswith(_RESERVED_BY_PYDANTIC)
    )
    return _Scalar(name, kind, len(options) > 1, default, description) if plain else None


def _plain_default(default: Any, kind: type) -> bool:
    if kind is float and type(default) in (int, float):
        return type(default) is int or math.isfinite(default)
    return default is ... or default is None or type(default) is kind


def _property(field: _Scalar) -> dict[str, Any]:
    json_type = _JSON_TYPES[field.kind]
    if field.default is not ...:
        return {"default": field.default, "description": field.description, "type": json_type}
    if field.nullable:
        return {"anyOf": [{"type": json_type}, {"type": "null"}], "description": field.description}
    return {"description": field.description, "type": json_type}
