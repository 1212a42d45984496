"""The JSON form of values: what a store keeps, and what two values are compared by."""

import base64
import json
from contextlib import suppress
from typing import Any

_BYTES_MARK = "__bytes_encoded__"
_LITERAL = "__literal__"
_SCALARS = frozenset({str, int, float, bool, type(None)})


def dumps(value: Any, *, canonical: bool = False) -> str:
    """Write a value as JSON, with bytes in their stored form. Equal values give equal `canonical` text.

    Raises:
        TypeError: The value has no JSON form.
    """
    return (_canonical_text if canonical else _text)(value)


def dumps_to_store(value: Any) -> str:
    """Like `dumps`, but data that only looks like stored bytes is escaped, so that `loads` gives it back as it was."""
    encoded_bytes: list[None] = []

    def encode(item: Any) -> Any:
        if isinstance(item, bytes):
            encoded_bytes.append(None)
        return _encode(item)

    text = json.JSONEncoder(default=encode).encode(value)
    # The walk that escapes is slow, and hardly any value has the mark anywhere but in its real bytes.
    return text if text.count(f'"{_BYTES_MARK}"') == len(encoded_bytes) else dumps(_escaped(value))


def stored_form(value: Any) -> Any:
    """Give the value as plain JSON with its bytes encoded. Storing the result does not encode it a second time."""
    return as_stored(dumps_to_store(value))


def looks_encoded(value: Any) -> bool:
    return isinstance(value, dict) and _BYTES_MARK in value


def as_stored(text: str | bytes) -> Any:
    """Parse stored JSON and leave its bytes encoded."""
    return json.loads(text, object_hook=lambda fields: _Encoded(fields) if _BYTES_MARK in fields else fields)


class _Encoded(dict[str, Any]):
    """A dict with the mark in it that is in its stored form already."""


def _escaped(value: Any) -> Any:
    if isinstance(value, _Encoded) or type(value) in _SCALARS or isinstance(value, bytes):
        return value
    if isinstance(value, (list, tuple)):
        return [_escaped(item) for item in value]
    if not isinstance(value, dict):
        return _escaped(_simplify(value))
    fields = {key: _escaped(item) for key, item in value.items()}
    return {**fields, _BYTES_MARK: {_LITERAL: fields[_BYTES_MARK]}} if _BYTES_MARK in fields else fields


def loads(text: str | bytes) -> Any:
    """Read what `dumps` wrote."""
    return json.loads(text, object_hook=_decode)


def json_form(value: Any) -> Any:
    """Return a copy of the value as it would come back from a store: plain JSON, plus bytes.

    Raises:
        TypeError: The value has no JSON form.
    """
    try:
        return _plain(value)
    except RecursionError:
        raise TypeError("a value that contains itself has no JSON form") from None


def same_value(one: Any, other: Any) -> bool:
    """Compare in JSON form, where 1 and True differ."""
    if one is other:
        return True
    if type(one) is str is type(other):
        return one == other
    try:
        return dumps(json_form(one), canonical=True) == dumps(json_form(other), canonical=True)
    except TypeError:
        return bool(one == other)


def digest_of(value: Any) -> str:
    """Give a short text that is equal for equal values."""
    import hashlib

    try:
        text = dumps(json_form(value), canonical=True)
    except TypeError:
        text = ascii(value)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def storable_part(fields: dict[str, Any]) -> dict[str, Any]:
    """Give the JSON form of those items that have one."""
    kept = {}
    for name, value in fields.items():
        with suppress(TypeError):
            kept[name] = json_form(value)
    return kept


def copy_tree(value: Any) -> Any:
    """Copy nested dicts and lists, and share everything else. Much faster than `copy.deepcopy`."""
    # No comprehensions: before Python 3.12 each takes a frame, and a pause 64 agents deep has some 600 levels.
    if isinstance(value, dict):
        copy, items = {**value}, value.items()
    elif isinstance(value, list):
        copy, items = [*value], enumerate(value)  # type: ignore[assignment]
    else:
        return value
    for key, item in items:
        if type(item) not in _SCALARS:
            copy[key] = copy_tree(item)
    return copy


def _plain(value: Any) -> Any:
    if type(value) in _SCALARS or type(value) is bytes:
        return value
    if isinstance(value, dict):
        return {key if type(key) is str else _plain_key(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return _plain(_simplify(value))


def _plain_key(key: Any) -> str:
    plain = _plain(key)
    return plain if isinstance(plain, str) else json.dumps(plain)


def _simplify(value: Any) -> Any:
    """Take one step from a rich value towards JSON."""
    import dataclasses
    import datetime
    import decimal
    import enum
    import pathlib
    import uuid

    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (str, decimal.Decimal, uuid.UUID, pathlib.PurePath)):
        return "".join(str(value))
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, (set, frozenset)):
        return sorted(map(_plain, value), key=repr)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "__pydantic_serializer__"):
        try:
            return value.model_dump(mode="json", by_alias=True)
        except ValueError:  # Bytes that are not text.
            return value.model_dump(by_alias=True)
    raise TypeError(f"a value of type {type(value).__name__} has no JSON form")


def _encode(value: Any) -> Any:
    if isinstance(value, bytes):
        return {_BYTES_MARK: True, "data": base64.b64encode(value).decode()}
    return _simplify(value)


def _decode(fields: dict[str, Any]) -> Any:
    mark = fields.get(_BYTES_MARK)
    if mark is True and "data" in fields:
        with suppress(TypeError, ValueError):  # Earlier releases stored a user's look-alike unescaped.
            return base64.b64decode(fields["data"], validate=True)
    elif isinstance(mark, dict) and mark.keys() == {_LITERAL}:
        return {**fields, _BYTES_MARK: mark[_LITERAL]}
    return fields


_text = json.JSONEncoder(default=_encode).encode
_canonical_text = json.JSONEncoder(default=_encode, sort_keys=True).encode
