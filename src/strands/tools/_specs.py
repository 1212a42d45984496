"""Tool specs in the form that models are sent."""

import logging
from typing import Any, cast

from .._base.codec import copy_tree
from ..types.tools import ToolSpec

logger = logging.getLogger(__name__)

_MAX_DEPTH = 64
_TYPED_BY = frozenset({"type", "anyOf", "oneOf", "allOf", "not"})


def normalize_schema(schema: dict[str, Any], *, _depth: int = 0) -> dict[str, Any]:
    """Return an object schema with the keys that providers insist on filled in. The argument is left as it is.

    Args:
        schema: A JSON Schema. A property with no type becomes a string, where its schema allows that.
        _depth: How deeply the schema is nested in another. Leave it out.

    Raises:
        ValueError: It is nested more than 64 levels deep, or its properties are not a dict.
    """
    return _normalized(schema, _depth, keep_untyped=False)


def _normalized(schema: dict[str, Any], depth: int, keep_untyped: bool) -> dict[str, Any]:
    if depth > _MAX_DEPTH:
        raise ValueError(f"inputSchema nesting exceeds {_MAX_DEPTH} levels")
    properties = schema.get("properties", {})
    if not isinstance(properties, dict):
        raise ValueError(f"the properties of an object in inputSchema must be a dict, not {properties!r}")
    return {
        **schema,
        "type": schema.get("type", "object"),
        "properties": {name: _complete(name, field, depth, keep_untyped) for name, field in properties.items()},
        "required": schema.get("required", []),
    }


def _complete(name: str, field: Any, depth: int, keep_untyped: bool) -> dict[str, Any]:
    done = dict(field) if isinstance(field, dict) else {}
    if field is False and keep_untyped:  # The schema that no value fits.
        done["not"] = {}
    if "properties" in done and done.get("type") == "object":
        return _normalized(done, depth + 1, keep_untyped)
    if "$ref" not in done:
        if _TYPED_BY.isdisjoint(done) and not keep_untyped and _may_be_text(done):
            done["type"] = "string"
        done.setdefault("description", f"Property {name}")
    return done


def _may_be_text(field: dict[str, Any]) -> bool:
    """Tell whether calling a property with no type a string agrees with the rest of its schema."""
    if "properties" in field or "items" in field:
        return False
    values = [field["const"]] if "const" in field else field.get("enum")
    return not isinstance(values, list) or all(isinstance(value, str) for value in values)


def normalize_tool_spec(tool_spec: ToolSpec) -> ToolSpec:
    """Return the spec with its input schema normalised, and under the `json` key if it was given bare.

    Args:
        tool_spec: It is left as it is.
    """
    return _normalized_spec(tool_spec, keep_untyped=False)


def _normalized_spec(tool_spec: ToolSpec, keep_untyped: bool) -> ToolSpec:
    given = tool_spec.get("inputSchema")
    if not isinstance(given, dict):
        return tool_spec.copy()
    wrapper = given if "json" in given else {"json": given}
    return {**tool_spec, "inputSchema": {**wrapper, "json": _normalized(wrapper["json"], 0, keep_untyped)}}


def checked_spec(spec: ToolSpec, *, keep_untyped: bool = False) -> ToolSpec:
    """Normalise a spec, or raise `ValueError` if no model could use it.

    A property with no type becomes a string, unless `keep_untyped` leaves it to take any value.
    """
    if missing := [key for key in ("name", "description", "inputSchema") if key not in spec]:
        raise ValueError(f"Missing required fields in tool spec: {', '.join(missing)}")
    wrapper = spec["inputSchema"]
    schema = wrapper.get("json", wrapper) if isinstance(wrapper, dict) else None
    if not isinstance(schema, dict) or not isinstance(schema.get("properties", {}), dict):
        raise ValueError("inputSchema must be a JSON Schema object, as a dict, whose properties are a dict")
    normal = _normalized_spec(spec, keep_untyped)
    for name, field in normal["inputSchema"]["json"]["properties"].items():
        if "$ref" not in field:  # Normalising alone leaves a nested object undescribed.
            field.setdefault("description", f"Property {name}")
    return normal


class OfferedSpec:
    """A tool's spec, checked and normalised once. `spec` is None if it is unusable."""

    __slots__ = ("_as_built", "spec")

    def __init__(self, name: str, source: ToolSpec, *, keep_untyped: bool = False) -> None:
        self.spec: ToolSpec | None = None
        self._as_built: list[Any] = []
        try:
            self._as_built = [copy_tree(source), None]
            self._as_built[1] = checked_spec(self._as_built[0], keep_untyped=keep_untyped)
            self.spec = cast(ToolSpec, copy_tree(self._as_built[1]))
        except (ValueError, RecursionError) as error:
            logger.warning("tool %r is hidden from the model: spec validation failed: %s", name, error)

    def stands_for(self, source: ToolSpec) -> bool:
        """Tell whether both the tool's spec and the copy handed out are unedited.

        Comparing runs in C over shared strings, so it costs a small part of what building again would.
        """
        return [source, self.spec] == self._as_built
