"""Repairs a server's list of tools before the mcp package reads it.

The mcp package refuses a whole list for one malformed tool, and so do model providers.
"""

import logging
from collections.abc import Iterable
from functools import cache
from typing import Any

from mcp.types import Tool
from pydantic import ValidationError

logger = logging.getLogger(__name__)

_SCHEMAS_BY_NAME = ("properties", "patternProperties", "definitions", "$defs")


def repair_listing(result: Any, *, any_output_type: bool) -> None:
    """Edit the JSON of a `tools/list` result in place. Each repair, and each tool that is left out, is logged.

    `any_output_type` is false before protocol revision 2026-07-28, where a tool's output has to be an object.
    """
    if isinstance(result, dict) and isinstance(result.get("tools"), list):
        result["tools"] = [tool for tool in result["tools"] if _repair_tool(tool, any_output_type)]


def _repair_tool(tool: Any, any_output_type: bool) -> bool:
    """Tell whether the tool is usable afterwards."""
    if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
        logger.warning("leaving out an MCP tool that has no name: %.200r", tool)
        return False
    try:
        _repair_input_schema(tool)
        _drop_bad_output_schema(tool, any_output_type)
        _drop_bad_fields(tool)
    except (ValueError, RecursionError) as error:
        logger.warning("leaving out the MCP tool %r: %s", tool["name"], error)
        return False
    return True


def _repair_input_schema(tool: dict[str, Any]) -> None:
    """Take out what is not JSON Schema. That only lets more inputs through, and the server checks them itself."""
    if tool.get("inputSchema") is None:
        tool["inputSchema"] = {}
    schema = tool["inputSchema"]
    if not isinstance(schema, dict) or schema.setdefault("type", "object") != "object":
        raise ValueError("its inputSchema does not describe an object")
    while faults := list(_schema_checker().iter_errors(schema)):
        path = _innermost_path(faults)
        logger.warning("ignoring %r in the inputSchema of the MCP tool %r: it is not JSON Schema", path, tool["name"])
        _remove(schema, path)


def _innermost_path(faults: Iterable[Any]) -> list[Any]:
    """Return the path of the smallest faulty part. A keyword that takes several forms has a fault for each."""
    paths = [_innermost_path(fault.context) if fault.context else list(fault.absolute_path) for fault in faults]
    return max(paths, key=len)


def _remove(schema: dict[str, Any], path: list[Any]) -> None:
    keys = list(path)
    while isinstance(keys[-1], int):  # A list with a member missing would mean something else.
        keys.pop()
    *way, last = keys
    holder: Any = schema
    for key in way:
        holder = holder[key]
    is_schema = last == "items" or (way and way[-1] in _SCHEMAS_BY_NAME)
    if is_schema and holder[last] != {}:
        holder[last] = {}  # The parameter stays, and takes any value.
    else:
        del holder[last]


def _drop_bad_output_schema(tool: dict[str, Any], any_output_type: bool) -> None:
    """With such a schema, every call would be reported as failed after it has run."""
    schema = tool.get("outputSchema")
    if schema is None:
        return
    has_permitted_type = isinstance(schema, dict) and (any_output_type or schema.get("type") == "object")
    if not has_permitted_type or not _schema_checker().is_valid(schema):
        logger.warning("ignoring the malformed outputSchema of the MCP tool %r", tool["name"])
        del tool["outputSchema"]


def _drop_bad_fields(tool: dict[str, Any]) -> None:
    try:
        Tool.model_validate(tool)
    except ValidationError as error:
        for key in {str(fault["loc"][0]) for fault in error.errors()}:
            logger.warning("ignoring the malformed %r of the MCP tool %r", key, tool["name"])
            tool.pop(key, None)
        Tool.model_validate(tool)


@cache
def _schema_checker() -> Any:
    """Return a validator of schemas: draft 7, which ignores the keywords of later drafts, extended to `$defs`."""
    from jsonschema import Draft7Validator

    rules = {key: value for key, value in Draft7Validator.META_SCHEMA.items() if key not in ("$id", "$schema")}
    rules["properties"] = {**rules["properties"], "$defs": rules["properties"]["definitions"]}
    return Draft7Validator(rules)
