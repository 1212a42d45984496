"""A pydantic model as a tool spec with no `$ref`, since several providers cannot follow one."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, RootModel

from ...types.tools import ToolSpec

Schema = dict[str, Any]

# Where JSON Schema nests schemas. Other keys, such as `default`, hold data and are never searched.
_ONE_SCHEMA = (
    "items",
    "additionalProperties",
    "propertyNames",
    "contains",
    "contentSchema",
    "not",
    "if",
    "then",
    "else",
)
_SCHEMA_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMA_MAPS = ("properties", "patternProperties")
_NULL = {"type": "null"}


def convert_pydantic_to_tool_spec(model: type[BaseModel], description: str | None = None) -> ToolSpec:
    """Describe a tool whose input is `model`. A `RootModel` takes its value under the key `root`.

    Args:
        model: A pydantic class. Its name becomes the tool's.
        description: Replaces the class's docstring as the tool's description.

    Raises:
        ValueError: The model contains itself, so its schema cannot be written out.
        TypeError: `model` is not a pydantic class.
    """
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise TypeError(f"structured output needs a pydantic model class, not {model!r}")
    raw = model.model_json_schema()
    labels = {key: raw.pop(key) for key in ("title", "description") if raw.get(key)}
    definitions = raw.pop("$defs", {})
    if issubclass(model, RootModel):
        raw = {"properties": {"root": raw}, "required": ["root"]}

    whole = _inline(raw, definitions, ())
    shaped = _shape(whole)
    properties = shaped.get("properties", {})
    for name, field in model.model_fields.items():
        if name in properties and _is_record(field.annotation) and "properties" in properties[name]:
            label = raw["properties"][name].get("description", f"The {name}")
            properties[name] = _section(properties[name], label, whole["properties"][name].get("required"))
            if not field.is_required():
                properties[name]["type"] = ["object", "null"]

    schema = {"type": "object", "properties": properties, **labels}
    if "required" in shaped:
        schema["required"] = shaped["required"]
    return {
        "name": model.__name__,
        "description": description or (model.__doc__ or "").strip() or f"{model.__name__} structured output tool",
        "inputSchema": {"json": schema},
    }


def _is_record(annotation: Any) -> bool:
    return isinstance(annotation, type(BaseModel)) and not issubclass(annotation, RootModel)


def _section(nested: Schema, label: str, required: list[str] | None) -> Schema:
    """A model that is itself a top-level field goes by the field's description, and not by its own."""
    section = {"type": "object", "description": label, "properties": nested["properties"]}
    return {**section, "required": required} if required else section


def _map_children(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    def visit(child: Any) -> Any:
        return change(child) if isinstance(child, dict) else child  # `true` and `false` are schemas too.

    mapped = dict(schema)
    for key, value in schema.items():
        if key in _ONE_SCHEMA:
            mapped[key] = visit(value)
        elif key in _SCHEMA_LISTS:
            mapped[key] = [visit(child) for child in value]
        elif key in _SCHEMA_MAPS:
            mapped[key] = {name: visit(child) for name, child in value.items()}
    return mapped


def _inline(schema: Schema, definitions: dict[str, Schema], within: tuple[str, ...]) -> Schema:
    own = _map_children(schema, lambda child: _inline(child, definitions, within))
    if isinstance(tag := own.get("discriminator"), dict):  # Its mapping points at definitions that are now gone.
        own["discriminator"] = {key: value for key, value in tag.items() if key != "mapping"}
    if "$ref" not in own:
        return own
    name = own.pop("$ref").rpartition("/")[2]
    if name in within:
        loop = " -> ".join((*within[within.index(name) :], name))
        raise ValueError(f"Circular reference detected and not supported: {loop}. Refer to it by an id instead")
    if name not in definitions:
        raise ValueError(f"Missing reference: the model's schema does not define {name}")
    return {**_inline(definitions[name], definitions, (*within, name)), **own}


def _shape(schema: Schema) -> Schema:
    """Throughout a schema, make "may be left out" and "may be null" go together, as models treat them alike."""
    shaped = _map_children(schema, _shape)
    if "properties" not in shaped:
        return shaped
    required = shaped.pop("required", [])
    fields = {name: _field(field, name in required) for name, field in shaped.pop("properties").items()}
    shaped["properties"] = fields
    if required := [name for name in fields if name in required and "null" not in fields[name].get("type", ())]:
        shaped["required"] = required
    return shaped


def _field(field: Schema, required: bool) -> Schema:
    choices = [choice for choice in field.get("anyOf", ()) if choice != _NULL]
    if len(choices) == 1 and _NULL in field["anyOf"] and _can_add_null(choices[0]):
        label = {"description": field["description"]} if "description" in field else {}
        return {**_or_null(choices[0]), **label}
    return _or_null(field) if not required and _can_add_null(field) and "properties" not in field else field


def _can_add_null(schema: Schema) -> bool:
    # A list of allowed values would still refuse null, whatever the type said.
    return isinstance(schema.get("type"), str) and schema["type"] != "null" and not {"enum", "const"} & schema.keys()


def _or_null(schema: Schema) -> Schema:
    return {**schema, "type": [schema["type"], "null"]}
