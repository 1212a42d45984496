"""The ways to get a structured answer from Claude and from Bedrock, and the schemas that native output takes."""

import json
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from .._base.warn import warn_caller
from ._model_info import ModelInfo
from ._strict_schema import Schema, map_subschemas

if TYPE_CHECKING:
    from pydantic import BaseModel

# Demand a call of the output tool; constrain the text to the schema; or offer the tool and hope.
Mechanism = Literal["forced", "native", "auto"]

# Fragments of the providers' error texts.
_MODEL_LACKS: dict[Mechanism, tuple[str, ...]] = {
    "forced": ('tool_choice: type "tool" and "any" are not supported', "doesn't support the toolConfig.toolChoice"),
    "native": ("doesn't support the outputConfig field", "output_config.format: Extra inputs are not permitted"),
}
_SCHEMA_REFUSED = (
    "Schema is too complex",
    "Citations cannot be enabled when output format is set",
    "output_config.format.schema",
    "Schemas contains too many",
)
_STRING_FORMATS = ("date", "time", "date-time", "duration", "uri", "uuid", "email", "hostname", "ipv4", "ipv6")


class OutputMechanisms:
    """Picks mechanisms for a request, and remembers refusals so that each costs one failed request at most."""

    def __init__(self) -> None:
        self._lacking: set[tuple[str, Mechanism]] = set()
        self._refused_schemas: dict[str, weakref.WeakSet[type[BaseModel]]] = {}

    def candidates(
        self,
        model_id: str,
        output_model: "type[BaseModel]",
        tool_choice: Mapping[Any, Any] | None,
        model_info: ModelInfo,
    ) -> list[Mechanism]:
        """List the mechanisms that may work, best first. The last is always "auto"."""
        able, found = model_info.capabilities, list[Mechanism]()
        if forces_tool(tool_choice) and able.forced_tool_choice is not False:
            found.append("forced")
        if (
            able.native_structured_output is not False
            and (model_id, "native") not in self._lacking
            and output_model not in self._refused_schemas.get(model_id, ())
            and _fits_native_output(output_model)
        ):
            found.append("native")
        return [*(mechanism for mechanism in found if (model_id, mechanism) not in self._lacking), "auto"]

    def learn(self, model_id: str, mechanism: Mechanism, output_model: "type[BaseModel]", error_text: str) -> bool:
        """Tell whether an error is a refusal of the mechanism, so that the next one is worth a try."""
        if mechanism == "native" and any(fragment in error_text for fragment in _SCHEMA_REFUSED):
            self._refused_schemas.setdefault(model_id, weakref.WeakSet()).add(output_model)
            warn_caller(
                f"Native structured output rejected {output_model.__name__}, so it is offered as a tool: {error_text}"
            )
        elif any(fragment in error_text for fragment in _MODEL_LACKS.get(mechanism, ())):
            self._lacking.add((model_id, mechanism))
        else:
            return False
        return True


def forces_tool(tool_choice: Mapping[Any, Any] | None) -> bool:
    return not {"any", "tool"}.isdisjoint(tool_choice or ())


def output_schema(output_model: "type[BaseModel]") -> Schema:
    """Give a model's schema. Providers want an object, so a `RootModel`'s value goes under the key "root"."""
    schema = output_model.model_json_schema()
    if not output_model.__pydantic_root_model__:
        return schema
    value = dict(schema)
    outer = {keyword: value.pop(keyword) for keyword in ("$defs", "title", "description") if keyword in value}
    return outer | {"type": "object", "properties": {"root": value}, "required": ["root"]}


def find_unsupported_native_output_feature(schema: Schema) -> str | None:
    """Name the first thing in a schema that constrained decoding cannot express."""
    found: list[str] = []

    def inspect(node: Schema) -> Schema:
        if "prefixItems" in node:
            found.append("tuple fields")
        elif "patternProperties" in node or node.get("additionalProperties", False) is not False:
            found.append("dict fields")
        elif node.keys().isdisjoint(("type", "$ref", "anyOf", "oneOf", "allOf")):
            found.append("untyped fields (Any)")
        return map_subschemas(node, inspect)

    inspect(schema)
    return found[0] if found else None


def to_native_output_schema(schema: Schema) -> Schema:
    """Keep the keywords that constrained decoding enforces. The rest go into descriptions, for the model to read."""
    node = map_subschemas(schema, to_native_output_schema)
    if "$ref" in node:
        return {keyword: node[keyword] for keyword in ("$defs", "$ref") if keyword in node}
    if "oneOf" in node:
        node.setdefault("anyOf", node.pop("oneOf"))

    kind = node.pop("type", None)
    kept = {keyword: value for keyword, value in node.items() if _is_enforced(keyword, value, kind)}
    if kept.keys().isdisjoint(("enum", "const", "anyOf", "allOf")):
        if kind is None:
            raise ValueError("Schema must have a 'type', a union or literal values to serve as native output.")
        kept["type"] = kind
    if kind == "object":
        kept = {"properties": {}, **kept, "additionalProperties": False}
    if hints := ", ".join(f"{keyword}: {value}" for keyword, value in node.items() if keyword not in kept):
        kept["description"] = "\n\n".join(filter(None, [kept.get("description"), f"{{{hints}}}"]))
    return kept


def with_schema_instructions(system_prompt: str | None, schema: Schema) -> str:
    """Ask for a schema in words, for a provider that guarantees JSON but not its shape."""
    demand = f"Answer with one JSON value that is valid under this schema:\n{json.dumps(schema, ensure_ascii=False)}"
    return "\n\n".join(filter(None, [system_prompt, demand]))


def _fits_native_output(output_model: "type[BaseModel]") -> bool:
    obstacle = find_unsupported_native_output_feature(output_schema(output_model))
    if obstacle:
        warn_caller(
            f"Native structured output cannot represent {output_model.__name__} ({obstacle}). "
            "A model that cannot be made to call a tool is only asked to."
        )
    return obstacle is None


def _is_enforced(keyword: str, value: Any, kind: Any) -> bool:
    match keyword:
        case "enum":
            return bool(value) and not any(isinstance(option, (dict, list)) for option in value)
        case "const":
            return not isinstance(value, (dict, list))
        case "format":
            return kind == "string" and value in _STRING_FORMATS
        case "minItems":
            return value in (0, 1)
    return keyword in ("$defs", "title", "description", "anyOf", "allOf", "properties", "required", "items")
