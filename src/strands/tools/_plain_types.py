"""The annotations whose schema and checks need no pydantic: scalars and their unions, literals, lists, dicts, `Any`."""

from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_EXACT_FLOATS = range(-(2**53), 2**53)


class NotPlain(Exception):
    """An annotation or a value that pydantic has to judge."""


class PlainType(NamedTuple):
    """`take` returns a value as the function gets it, with containers copied, or raises `NotPlain`."""

    schema: dict[str, Any]
    take: Callable[[Any], Any]


def plain_type(annotation: Any) -> PlainType:
    if annotation is Any:
        return PlainType({}, _take_json)
    if type(annotation) is type and annotation in _JSON_TYPES:
        return _scalar(annotation)
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is list and len(arguments) < 2:
        return _list_of(plain_type(arguments[0] if arguments else Any))
    if origin is dict and (not arguments or (len(arguments) == 2 and arguments[0] is str)):
        return _dict_of(plain_type(arguments[1] if arguments else Any))
    if origin is Literal and {type(choice) for choice in arguments} == {str}:
        return _one_of(arguments)
    if origin in (Union, UnionType):
        options = [option for option in arguments if option is not NoneType]
        present = plain_type(options[0]) if len(options) == 1 else _either(options)
        return _optional(present) if NoneType in arguments else present
    raise NotPlain


def _scalar(kind: type) -> PlainType:
    def take(value: Any) -> Any:
        if type(value) is kind:
            return value
        if kind is float and type(value) is int and value in _EXACT_FLOATS:
            return float(value)
        raise NotPlain

    return PlainType({"type": _JSON_TYPES[kind]}, take)


def _one_of(choices: tuple[str, ...]) -> PlainType:
    def take(value: Any) -> Any:
        if type(value) is str and value in choices:
            return value
        raise NotPlain

    allowed = {"const": choices[0]} if len(choices) == 1 else {"enum": list(choices)}
    return PlainType({**allowed, "type": "string"}, take)


def _either(kinds: list[Any]) -> PlainType:
    if not all(type(kind) is type and kind in _JSON_TYPES for kind in kinds):
        raise NotPlain

    def take(value: Any) -> Any:
        if type(value) in kinds:
            return value
        raise NotPlain

    return PlainType({"anyOf": [{"type": _JSON_TYPES[kind]} for kind in kinds]}, take)


def _optional(inner: PlainType) -> PlainType:
    schema = {"anyOf": [*inner.schema.get("anyOf", [inner.schema]), {"type": "null"}]}
    return PlainType(schema, lambda value: None if value is None else inner.take(value))


def _list_of(item: PlainType) -> PlainType:
    return PlainType({"items": item.schema, "type": "array"}, lambda value: _take_list(value, item.take))


def _dict_of(entry: PlainType) -> PlainType:
    schema = {"additionalProperties": entry.schema or True, "type": "object"}
    return PlainType(schema, lambda value: _take_dict(value, entry.take))


def _take_list(value: Any, take: Callable[[Any], Any]) -> list[Any]:
    if type(value) is not list:
        raise NotPlain
    return list(map(take, value))


def _take_dict(value: Any, take: Callable[[Any], Any]) -> dict[str, Any]:
    if type(value) is not dict or not set(map(type, value)) <= {str}:
        raise NotPlain
    return {key: take(item) for key, item in value.items()}


def _take_json(value: Any) -> Any:
    if value is None or type(value) in _JSON_TYPES:
        return value
    return _take_list(value, _take_json) if type(value) is list else _take_dict(value, _take_json)
