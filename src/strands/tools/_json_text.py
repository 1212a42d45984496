"""Finds the objects and arrays that a model has sent as JSON text, as in `{"score": "{\\"points\\": 9}"}`."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError

from .._base.codec import copy_tree

T = TypeVar("T")

# The errors that pydantic gives for a string in the place of an object or an array.
_WANTS_A_CONTAINER = frozenset(
    f"{kind}_type"
    for kind in ("model", "model_attributes", "dataclass", "dict", "mapping", "list", "tuple", "set", "frozen_set")
) | {"sequence_str"}


def misplaced_texts(refusal: ValidationError) -> list[tuple[tuple[Any, ...], str]]:
    """Give the location and the text of each string that was refused, and holds a JSON object or array."""
    return [
        (error["loc"], error["input"])
        for error in refusal.errors()
        if error["type"] in _WANTS_A_CONTAINER and _holds_a_container(error["input"])
    ]


def validate_reading_json_text(validate: Callable[[Any], T], given: Any) -> T:
    """Call `validate`. Where it refuses JSON text, decode that in a copy of the input, and try again.

    A string that is accepted as it stands is never decoded.
    """
    while True:
        try:
            return validate(given)
        except ValidationError as refusal:
            given = copy_tree(given)
            decoded = [_decode_at(given, location, text) for location, text in misplaced_texts(refusal)]
            if not any(decoded):
                raise


def _holds_a_container(value: Any) -> bool:
    if not isinstance(value, str):
        return False
    try:
        return isinstance(json.loads(value), dict | list)
    except (ValueError, RecursionError):
        return False


def _decode_at(container: Any, location: tuple[Any, ...], text: str) -> bool:
    """Decode `text` in place, and tell whether it was found."""
    for step in location:
        try:
            value = container[step]
        except (LookupError, TypeError):
            continue  # Pydantic's locations also name the members of a union, which are no part of the data.
        if isinstance(value, dict | list):
            container = value
        elif value == text:
            container[step] = json.loads(text)
            return True
    return False
