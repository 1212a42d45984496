"""Schema and validation for any signature, by a pydantic model of its parameters."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, Field, create_model
from pydantic.fields import FieldInfo

from ._plain_input import Parameter


def build_model(function_name: str, parameters: Sequence[Parameter]) -> type[BaseModel]:
    fields: dict[str, Any] = {parameter.name: _field(parameter) for parameter in parameters}
    return create_model(f"{function_name.capitalize()}Tool", **fields)


def _field(parameter: Parameter) -> tuple[Any, Any]:
    name, annotation, default, description, notes = parameter
    if any(isinstance(note, FieldInfo) for note in notes):
        raise NotImplementedError(
            "Using pydantic.Field within Annotated is not yet supported. "
            f"Make it the default instead, as in `{name}: int = Field(ge=0)`"
        )
    if not isinstance(default, FieldInfo):
        return annotation, Field(default, description=description)
    if default.description is None:
        default = FieldInfo.merge_field_infos(default, description=description)
    return annotation, default


def arguments_from(model: type[BaseModel], given: Any, *, typed: bool) -> dict[str, Any]:
    """Validate input. Nested models come out as dicts, or as instances if `typed`."""
    if not isinstance(given, Mapping):
        raise TypeError(f"the input must be a JSON object of named parameters, not {type(given).__name__}")
    if not typed:
        return model(**given).model_dump()
    return dict(model(**_unshared(given)))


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
