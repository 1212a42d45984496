"""Reducing a JSON schema to the subset that Gemini Live takes.

Some Live models ignore `parameters_json_schema` and then call every tool with no arguments, so tools are declared
with `parameters`. That field refuses unknown keywords. A constraint that is dropped here is still checked by the tool.
"""

import json
from typing import Any

from .._content import Json

_KEPT = frozenset(
    {"default", "description", "format", "pattern", "required", "title", "type"}
    | {"maxItems", "maxLength", "maximum", "minItems", "minLength", "minimum"}
)


def reduced(schema: Json) -> Json:
    return _reduce(schema, schema, ())


def _reduce(schema: Any, root: Json, expanding: tuple[str, ...]) -> Json:
    if not isinstance(schema, dict):  # `true` is a schema too.
        return {}
    result = {keyword: value for keyword, value in schema.items() if keyword in _KEPT and value is not None}
    if reference := schema.get("$ref"):
        if reference in expanding:  # The subset cannot express a recursive type.
            return {"type": "object"} | result
        result = _reduce(_target(reference, root), root, (*expanding, reference)) | result
    for part in schema.get("allOf", ()):
        result = _combine(_reduce(part, root, expanding), result)
    if "properties" in schema:
        properties = {name: _reduce(each, root, expanding) for name, each in schema["properties"].items()}
        result = _combine({"properties": properties}, result)
    if schema.get("type") == "array":
        result["items"] = _reduce(schema.get("items"), root, expanding)
    if values := [schema["const"]] if "const" in schema else schema.get("enum"):
        result |= _allowed_values(values, result.get("description", ""))

    choices = schema.get("anyOf") or schema.get("oneOf")
    if isinstance(schema.get("type"), list):
        choices = [schema | {"type": name} for name in schema["type"]]
        result = {}
    if choices:
        result = _union([_reduce(choice, root, expanding) for choice in choices]) | result
    return result


def _target(reference: str, root: Json) -> Any:
    target: Any = root
    for name in reference.split("/")[1:]:
        target = target.get(name, {}) if isinstance(target, dict) else {}
    return target


def _combine(first: Json, second: Json) -> Json:
    """Merge two schemas that both apply."""
    both = first | second
    if "properties" in both:
        both["properties"] = first.get("properties", {}) | second.get("properties", {})
    if "required" in both:
        both["required"] = list(dict.fromkeys(first.get("required", []) + second.get("required", [])))
    return both


def _allowed_values(values: list[Any], description: str) -> Json:
    """An `enum` can hold only strings, so other values are named in the description."""
    if all(isinstance(value, str) for value in values):
        return {"type": "string", "enum": values}
    return {"description": f"{description} One of {json.dumps(values)}.".lstrip()}


def _union(choices: list[Json]) -> Json:
    others = [choice for choice in choices if choice.get("type") != "null"]
    union: Json = others[0] if len(others) == 1 else {"anyOf": others}
    return union | {"nullable": True} if len(others) < len(choices) else union
