"""JSON Schemas in the closed form that strict tool use asks for."""

import logging
from collections.abc import Callable
from typing import Any

from .._base.codec import copy_tree

logger = logging.getLogger(__name__)

Schema = dict[str, Any]


def map_subschemas(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Copy a schema, passing each schema directly within it through `change`."""

    def visit(value: Any) -> Any:
        if isinstance(value, list):
            return [visit(item) for item in value]
        return change(value) if isinstance(value, dict) else value

    mapped = dict(schema)
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs", "definitions") and isinstance(value, dict):
            mapped[keyword] = {name: visit(item) for name, item in value.items()}
        elif keyword in ("items", "additionalProperties", "anyOf", "oneOf", "allOf"):
            mapped[keyword] = visit(value)
    return mapped


def closed_schema(schema: Schema) -> Schema:
    """Copy a schema so that objects allow no other keys, and no `$ref` has keywords beside it."""

    def close(node: Schema, expanding: tuple[str, ...]) -> Schema:
        while isinstance(ref := node.get("$ref"), str) and len(node) > 1:
            target = None if ref in expanding else _follow(schema, ref)
            if target is None:
                logger.warning("left $ref %r as it is: it is recursive, or leads to no schema", ref)
                break
            node = target | {keyword: value for keyword, value in node.items() if keyword != "$ref"}
            expanding += (ref,)

        closed = map_subschemas(node, lambda child: close(child, expanding))
        types = closed["type"] if isinstance(closed.get("type"), list) else [closed.get("type")]
        if "object" in types and "$ref" not in closed:
            closed.setdefault("additionalProperties", False)
        return closed

    return close(copy_tree(schema), ())


def _follow(root: Schema, ref: str) -> Schema | None:
    origin, *steps = ref.split("/")
    node: Any = root if origin == "#" and steps else None
    for step in steps:
        node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else None
