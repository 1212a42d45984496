"""Checking answers against the JSON Schema that is stored with their question."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import ValidationError, best_match
from jsonschema.validators import validator_for
from referencing import Registry

from .._base.codec import json_form, storable_part
from ._question import Origin

_MEDIA = {"type": "object", "required": ["format", "source"], "properties": {"source": {"type": "object"}}}
TOOL_RESULT_CONTENT = {
    "items": {
        "type": "object",
        "minProperties": 1,
        "maxProperties": 1,
        "properties": {"text": {"type": "string"}, "json": {}, "image": _MEDIA, "document": _MEDIA},
        "additionalProperties": False,
    }
}


def check_against(schema: dict[str, Any], value: Any, label: str) -> None:
    """Raise a `ValueError` that names the field at fault."""
    try:
        fault = best_match(_faults(schema, json_form(value)))
    except Exception as error:
        raise ValueError(f"{label} could not be checked, so it is refused: {error}") from error
    if fault is not None:
        field = ".".join(map(str, fault.absolute_path))
        raise ValueError(f"{label} does not fit{f' at {field}' if field else ''}: {fault.message}")


def check_edit(edit: Any, origin: Origin) -> None:
    """Check the input that an approver wants in place of the model's."""
    schema, label = origin.schema or {}, "The edited input"
    if not isinstance(edit, dict):
        raise ValueError(f"{label} has to be an object with the tool's whole input, not {edit!r}")
    # A misspelt field would be dropped, and the tool would run on its default.
    if "properties" in schema and not schema.keys() & {"additionalProperties", "patternProperties"}:
        shown = origin.tool_use["input"] if origin.tool_use else {}
        if unknown := [name for name in edit if name not in schema["properties"] and name not in shown]:
            raise ValueError(f"{label} has {unknown}, but the tool takes only {list(schema['properties'])}")
    check_against(schema, edit, label)


def has_wrong_type(schema: dict[str, Any], fields: dict[str, Any]) -> bool:
    """Tell whether a tool's input has a value of another JSON type than declared. `null` stands for a default."""
    # What is not JSON comes from a hook, which knows what the tool takes.
    faults = _faults(schema, {name: value for name, value in storable_part(fields).items() if value == fields[name]})
    return any(fault.validator in ("type", "anyOf", "oneOf", "enum") and fault.instance is not None for fault in faults)


def invalid_argument(schema: dict[str, Any], fields: dict[str, Any]) -> str | None:
    """Describe an argument that is missing, or that no conversion makes valid. Other rules are the tool's to judge."""
    for fault in _faults(schema, storable_part(fields)):
        if fault.validator == "required" and not fault.absolute_path:
            if not fields.keys() >= set(schema["required"]):
                return str(fault.message)
        elif fault.validator in ("type", "enum") and not _converts(fault):
            return f"{'.'.join(map(str, fault.absolute_path))}: {fault.message}"
    return None


def _converts(fault: ValidationError) -> bool:
    value: Any = fault.instance
    candidates = [str(value)] if isinstance(value, (int, float)) else []
    with suppress(TypeError, ValueError):
        candidates.append(json.loads(value))
    rule = {str(fault.validator): fault.validator_value}
    return value is None or any(not any(_faults(rule, candidate)) for candidate in candidates)


def _faults(schema: dict[str, Any], value: Any) -> Iterator[ValidationError]:
    # An empty registry, or a `$ref` in a tool's schema would be fetched from the network.
    validator = validator_for(schema, Draft202012Validator)(
        schema, registry=Registry(), format_checker=FormatChecker(["date", "uuid"])
    )
    return validator.iter_errors(value)
