"""Whether a call would run as a person is shown it, and whether it still means what it did when they were asked."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import dumps, same_value
from ..interrupt._doubts import Doubt, Remedy, weigh
from ._call_objects import objects_in
from ._metadata import FunctionToolMetadata, whole_schema
from ._policy import looks_like, schema_of

if TYPE_CHECKING:
    from ..interrupt._question import Origin
    from ..types.tools import AgentTool

_WORDING = ("description", "title", "examples")


def unfit_reason(tool: AgentTool, arguments: Any, *, strict: bool) -> str | None:
    """Say why nobody should be asked about the call, in words for the model."""
    if not isinstance(arguments, dict):
        return None if _metadata_of(tool) is None else f"its input has to be an object, not {arguments!r:.80}"
    objects = list(objects_in(_checked_schema(tool), arguments))
    dropped = [each.prefix + name for each in objects for name in each.dropped()]
    doubts = [
        (Doubt.CALL_CANNOT_RUN, f"it has no parameter {each.prefix + name!r}. Did you mean {each.prefix + meant!r}?")
        for each in objects
        for name in each.dropped()
        for meant in each.omitted()
        if looks_like(meant, name)
        or name.lower() in meant.lower().split("_")
        or meant.lower() in name.lower().split("_")
    ]
    if not doubts and (fault := _invalid_argument(tool, arguments)) is not None:
        doubts.append((Doubt.CALL_CANNOT_RUN, fault))
    if dropped:
        doubts.append((Doubt.ARGUMENT_DROPPED, f"{tool.tool_name!r} has no parameters {dropped}, and would drop them."))
    for doubt, problem in doubts:
        if weigh(doubt, problem, "A policy with strict=True refuses such a call.", strict=strict) is Remedy.REFUSE:
            return problem
    return None


def defaults_for(tool: AgentTool, arguments: Any) -> dict[str, Any]:
    """Give the values that the tool will fill in. A field inside an argument has a name such as "order.amount"."""
    if not isinstance(arguments, dict):
        return {}
    objects = objects_in(_checked_schema(tool), arguments)
    return {
        each.prefix + name: value for each in objects for name, value in _defaults_in(each.schema, each.fields).items()
    }


def change_of_meaning(asked: Origin, tool: AgentTool, arguments: Any) -> str | None:
    """Describe how a deploy has changed what these arguments do, since the question was asked."""
    if asked.schema is None or not isinstance(arguments, dict):
        return None
    before = asked.schema
    schema = schema_of(tool)
    for name in arguments:
        if not same_value(_shape_of(before, name), _shape_of(schema, name)):
            return f"its parameter {name!r} is gone or has another type"
    if missing := {*schema.get("required", ())} - {*before.get("required", ())} - arguments.keys():
        return f"it now needs {sorted(missing)}"
    shown_input = asked.tool_use and asked.tool_use["input"]
    if asked.defaults is None or not isinstance(shown_input, dict):
        shown, defaults = _defaults_in(before, arguments), _defaults_in(schema, arguments)
    else:  # An edit may leave out an argument whose default nobody has been shown.
        given = {**shown_input, **arguments}
        # The defaults inside a given argument belong to its type, which has been compared above.
        shown = {name: value for name, value in asked.defaults.items() if not _lies_in(given, name)}
        defaults = _defaults_in(_checked_schema(tool), given)
    return None if same_value(shown, defaults) else f"its defaults were {dumps(shown)}, and are now {dumps(defaults)}"


def gets_converted(tool: AgentTool, arguments: Any) -> bool:
    """Tell whether `when` may have judged another value than the tool gets: "false" is true until it is converted."""
    from ..interrupt._schema import has_wrong_type

    return has_wrong_type(_checked_schema(tool), arguments) or has_wrong_type(schema_of(tool), arguments)


def _lies_in(arguments: dict[str, Any], path: str) -> bool:
    return any(path == name or path.startswith(f"{name}.") for name in arguments)


def _metadata_of(tool: AgentTool) -> FunctionToolMetadata | None:
    metadata = getattr(tool, "_metadata", None)
    return metadata if isinstance(metadata, FunctionToolMetadata) else None


def _checked_schema(tool: AgentTool) -> dict[str, Any]:
    """Give the schema that the tool goes by. That of `@tool` comes from the signature, whatever the spec says."""
    metadata = _metadata_of(tool)
    return schema_of(tool) if metadata is None else whole_schema(metadata)


def _invalid_argument(tool: AgentTool, arguments: dict[str, Any]) -> str | None:
    if (metadata := _metadata_of(tool)) is not None:
        try:
            metadata.validate_input(arguments)
        except ValueError as error:
            return str(error)
        return None
    from ..interrupt._schema import invalid_argument

    return invalid_argument(schema_of(tool), arguments)


def _defaults_in(schema: dict[str, Any], arguments: Any) -> dict[str, Any]:
    if not isinstance(arguments, dict):
        return {}
    omitted = ((name, each) for name, each in schema.get("properties", {}).items() if name not in arguments)
    return {name: each["default"] for name, each in omitted if isinstance(each, dict) and "default" in each}


def _shape_of(schema: dict[str, Any], name: str) -> Any:
    """Give what the schema says of a parameter that the call has a value for."""
    parameter = _without_wording(schema.get("properties", {}).get(name))
    if isinstance(parameter, dict):
        parameter.pop("default", None)
    return [parameter, _without_wording(schema.get("$defs")) if "$ref" in dumps(parameter) else None]


def _without_wording(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_without_wording(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    # A parameter that is itself named "description" has a schema as its value.
    kept = ((key, value) for key, value in schema.items() if key not in _WORDING or isinstance(value, dict))
    return {key: _without_wording(value) for key, value in kept}
