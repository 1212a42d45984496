"""The objects in a call's input, at any depth, each with the part of the tool's schema that describes it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple


class DescribedObject(NamedTuple):
    """An object and its schema. `prefix` is its place in the input, such as "order.lines.0.", and empty at the top."""

    prefix: str
    schema: dict[str, Any]
    fields: dict[str, Any]

    def dropped(self) -> list[str]:
        """Give the fields that the tool does not take."""
        takes_others = self.schema.get("additionalProperties", False) is not False or "patternProperties" in self.schema
        if takes_others or "properties" not in self.schema:
            return []
        return [name for name in self.fields if name not in self.schema["properties"]]

    def omitted(self) -> dict[str, Any]:
        """Give the schemas of the fields that the call leaves out."""
        return {name: each for name, each in self.schema.get("properties", {}).items() if name not in self.fields}


def objects_in(schema: dict[str, Any], arguments: dict[str, Any]) -> Iterator[DescribedObject]:
    """Give the input itself, and then each object inside it."""
    definitions = schema.get("$defs", {})

    def walk(prefix: str, described_by: dict[str, Any], value: Any) -> Iterator[DescribedObject]:
        inner: list[tuple[Any, Any, Any]] = []
        if isinstance(value, dict):
            yield DescribedObject(prefix, described_by, value)
            known = described_by.get("properties", {})
            others = described_by.get("additionalProperties")
            inner = [(name, known.get(name, others), each) for name, each in value.items()]
        elif isinstance(value, list):
            inner = [(position, described_by.get("items"), each) for position, each in enumerate(value)]
        for name, inner_schema, each in inner:
            yield from walk(f"{prefix}{name}.", _only_form(inner_schema, definitions), each)

    return walk("", schema, arguments)


def _only_form(schema: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    """Follow an optional type and a reference. Of several possible forms, only the tool knows which it will choose."""
    if isinstance(schema, dict) and "anyOf" in schema:
        forms = [form for form in schema["anyOf"] if form != {"type": "null"}]
        schema = forms[0] if len(forms) == 1 else None
    if isinstance(schema, dict) and "$ref" in schema:
        schema = definitions.get(schema["$ref"].removeprefix("#/$defs/"))
    is_single = isinstance(schema, dict) and not schema.keys() & {"anyOf", "oneOf", "allOf"}
    return schema if is_single else {}
