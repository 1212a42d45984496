"""Tool specs in the form that models are sent."""

import logging
from typing import Any, cast

from .._base.codec import copy_tree
from ..types.tools import ToolSpec

logger = logging.getLogger(__name__)

_MAX_DEPTH = 64
_TYPED_BY = frozenset({"type", "anyOf", "oneOf", "allOf", "not"})


def normalize_schema(schema: dict[str, Any], *, _depth: int = 0) -> dict[str, Any]:
    """Return an object schema with the keys that providers insist on filled in. The argument is left as it is."""
    if _depth > _MAX_DEPTH:
        raise ValueError(f"inputSchema nesting exceeds {_MAX_DEPTH} levels")
    return {
        **schema,
        "type": schema.get("type", "object"),
        "properties": {name: _complete(name, field, _depth) for name, field in schema.get("properties", {}).items()},
        "required": schema.get("required", []),
    }


def _complete(name: str, field: Any, depth: int) -> dict[str, Any]:
    done = dict(field) if isinstance(field, dict) else {}
    if "properties" in done and done.get("type") == "object":
        return normalize_schema(done, _depth=depth + 1)
    if "$ref" not in done:
        if _TYPED_BY.isdisjoint(done):
            done["type"] = "string"
        done.setdefault("description", f"Property {name}")
    return done


def normalize_tool_spec(tool_spec: ToolSpec) -> ToolSpec:
    """Return the spec with its input schema normalised, and under the `json` key if it was given bare."""
    given = tool_spec.get("inputSchema")
    if not isinstance(given, dict):
        return tool_spec.copy()
    wrapper = given if "json" in given else {"json": given}
    return {**tool_spec, "inputSchema": {**wrapper, "json": normalize_schema(wrapper["json"])}}


def checked_spec(spec: ToolSpec) -> ToolSpec:
    """Normalise a spec, or raise `ValueError` if no model could use it."""
    if missing := [key for key in ("name", "description", "inputSchema") if key not in spec]:
        raise ValueError(f"Missing required fields in tool spec: {', '.join(missing)}")
    wrapper = spec["inputSchema"]
    schema = wrapper.get("json", wrapper) if isinstance(wrapper, dict) else None
    if not isinstance(schema, dict) or not isinstance(schema.get("properties", {}), dict):
        raise ValueError("inputSchema must be a JSON Schema object, as a dict, whose properties are a dict")
    normal = normalize_tool_spec(spec)
    for name, field in normal["inputSchema"]["json"]["properties"].items():
        if "$ref" not in field:  # Normalising alone leaves a nested object undescribed.
            field.setdefault("description", f"Property {name}")
    return normal


class OfferedSpec:
    """A tool's spec, checked and normalised once. `spec` is None if it is unusable."""

    __slots__ = ("_as_built", "spec")

    def __init__(self, name: str, source: ToolSpec) -> None:
        self.spec: ToolSpec | None = None
        self._as_built: list[Any] = []
        try:
            self._as_built = [copy_tree(source), None]
            self._as_built[1] = checked_spec(self._as_built[0])
            self.spec = cast(ToolSpec, copy_tree(self._as_built[1]))
        except (ValueError, RecursionError) as error:
            logger.warning("tool %r is hidden from the model: spec validation failed: %s", name, error)

    def stands_for(self, source: ToolSpec) -> bool:
        """Tell whether both the tool's spec and the copy handed out are unedited.

        Comparing runs in C over shared strings, so it costs a small part of what building again would.
        """
        return [source, self.spec] == self._as_built
