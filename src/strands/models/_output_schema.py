"""The JSON Schema of an output model, in the forms in which providers take it."""

import json
from typing import TYPE_CHECKING, Any

from ._strict_schema import Schema, map_subschemas

if TYPE_CHECKING:
    from pydantic import BaseModel

# A decoder enforces these keywords whatever their values are.
_STRUCTURAL = frozenset({"$defs", "title", "description", "anyOf", "allOf", "properties", "required", "items"})
_STRING_FORMATS = ("date", "time", "date-time", "duration", "uri", "uuid", "email", "hostname", "ipv4", "ipv6")
# A schema with one of these keywords needs no `type`.
_SELF_TYPED = ("enum", "const", "anyOf", "allOf")


class CannotConstrain(Exception):
    """A decoder cannot be held to the schema. The message names the kind of field that prevents it."""


def decoder_schema(output_model: "type[BaseModel]") -> Schema:
    """Give the schema to which a provider can constrain the text of an answer.

    Raises:
        CannotConstrain: The model has a field with no fixed shape.
    """
    schema = output_model.model_json_schema()
    if output_model.__pydantic_root_model__:
        # Providers want an object, so the value goes under the key "root".
        outer: dict[str, Any] = {
            keyword: schema.pop(keyword) for keyword in ("$defs", "title", "description") if keyword in schema
        }
        schema = {**outer, "type": "object", "properties": {"root": schema}, "required": ["root"]}
    return _for_decoder(schema)


def prompt_asking_for(system_prompt: str | None, schema: Schema) -> str:
    """Ask for a schema in words, for a provider that guarantees JSON but not its shape."""
    demand = f"Answer with one JSON value that is valid under this schema:\n{json.dumps(schema, ensure_ascii=False)}"
    return f"{system_prompt}\n\n{demand}" if system_prompt else demand


def _for_decoder(schema: Schema) -> Schema:
    """Sort each keyword into what the decoder enforces and what the model can only read in the description."""
    if "prefixItems" in schema:
        raise CannotConstrain("tuple fields")
    if "patternProperties" in schema or schema.get("additionalProperties", False) is not False:
        raise CannotConstrain("dict fields")
    if schema.keys().isdisjoint(("type", "$ref", "anyOf", "oneOf", "allOf")):
        raise CannotConstrain("untyped fields (Any)")

    kind = schema.get("type")
    enforced: Schema = {"properties": {}, "additionalProperties": False} if kind == "object" else {}
    advice = []
    for keyword, value in map_subschemas(schema, _for_decoder).items():
        if keyword == "oneOf":
            enforced.setdefault("anyOf", value)
        elif keyword == "$ref" or _decoder_enforces(keyword, value, kind):
            enforced[keyword] = value
        elif keyword != "type" and keyword not in enforced:
            advice.append(f"{keyword}: {value}")

    if "$ref" in enforced:
        return {keyword: enforced[keyword] for keyword in ("$defs", "$ref") if keyword in enforced}
    if enforced.keys().isdisjoint(_SELF_TYPED):
        enforced["type"] = kind
    if advice:
        paragraphs = [enforced.get("description"), "{" + ", ".join(advice) + "}"]
        enforced["description"] = "\n\n".join(filter(None, paragraphs))
    return enforced


def _decoder_enforces(keyword: str, value: Any, kind: Any) -> bool:
    if keyword in ("enum", "const"):
        options = value if keyword == "enum" else [value]
        return bool(options) and not any(isinstance(option, (dict, list)) for option in options)
    if keyword == "format":
        return kind == "string" and value in _STRING_FORMATS
    if keyword == "minItems":
        return value in (0, 1)
    return keyword in _STRUCTURAL
