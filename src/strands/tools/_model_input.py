"""Schema and validation for any signature, by a pydantic model of its parameters."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError, create_model
from pydantic_core import PydanticUndefined

from ._json_text import misplaced_texts
from ._plain_input import Parameter


def build_model(function_name: str, parameters: Sequence[Parameter]) -> type[BaseModel]:
    fields: dict[str, Any] = {parameter.name: _field(parameter) for parameter in parameters}
    return create_model(f"{function_name.capitalize()}Tool", **fields)


def _field(parameter: Parameter) -> tuple[Any, Any]:
    """Give a parameter's annotation and default as a pydantic model would declare them."""
    _, annotation, default, description, notes = parameter
    # Of two `Field`s, pydantic lets the later win. Ours goes first, so that it only fills in a missing description.
    rules = [note for note in notes if not isinstance(note, str)]
    declared = Annotated[(annotation, Field(description=description), *rules)]  # type: ignore[valid-type]
    return declared, PydanticUndefined if default is ... else default


def arguments_from(model: type[BaseModel], given: Any, *, typed: bool) -> dict[str, Any]:
    """Validate input. Nested models come out as dicts, or as instances if `typed`."""
    if not isinstance(given, Mapping):
        raise TypeError(f"the input must be a JSON object of named parameters, not {type(given).__name__}")
    try:
        validated = model(**_unshared(given)) if typed else model(**given)
    except ValidationError as refusal:
        # The text is not decoded here. Hooks have judged it as a string, and a guard may have missed what it holds.
        if texts := misplaced_texts(refusal):
            names = ", ".join(dict.fromkeys(str(location[0]) for location, _ in texts if location))
            raise ValueError(f"{refusal}\nIn {names}, send the object or array itself, not JSON text.") from refusal
        raise
    return dict(validated) if typed else validated.model_dump()


def _unshared(value: Any) -> Any:
    """Copy the data in a value, so that a tool cannot edit the history through it. Opaque objects stay shared."""
    if isinstance(value, dict):
        return dict(zip(value, map(_unshared, value.values()), strict=True))
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(_unshared(item) for item in value)
    if isinstance(value, BaseModel):
        twin = copy.copy(value)
        for store in (vars(twin), twin.model_extra or {}):
            store.update(_unshared(store))
        return twin
    if dataclasses.is_dataclass(type(value)):
        record = copy.copy(value)
        for name in (field.name for field in dataclasses.fields(record)):
            object.__setattr__(record, name, _unshared(getattr(record, name)))  # It may be frozen.
        return record
    return value
