"""Holding policies and calls to the definitions of the tools."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from typing_extensions import Required, TypedDict


class ToolDefinition(TypedDict, total=False):
    """A tool as MCP lists it.

    Attributes:
        name: The tool's name, which is also that of its Cedar action.
        inputSchema: The JSON Schema of its arguments.
        description: What it does.
    """

    name: Required[str]
    inputSchema: dict[str, Any]
    description: str


class KnownTools:
    """Does the work of a Cedar schema for the actions and their input, and leaves principals and the session free."""

    def __init__(self, tools: list[ToolDefinition]) -> None:
        self._validators = {}
        for tool in tools:
            schema = tool.get("inputSchema", {})
            # A tool's spec has its schema under "json". An argument that is not declared is refused, as Cedar would.
            schema = {"additionalProperties": False, **schema.get("json", schema)}
            dialect = validator_for(schema, default=Draft202012Validator)
            # With a registry of its own, a validator fetches no `$ref` from the network.
            self._validators[tool["name"]] = dialect(schema, registry=Registry())

    def check_policies(self, policies: Any, entities: list[dict[str, Any]]) -> None:
        """Find misspelt actions in the JSON form of the policies. The entities may declare groups of actions."""
        if unknown := sorted(set(_actions_in(policies)) - self._validators.keys() - set(_actions_in(entities))):
            raise ValueError(f"Cedar policy validation failed: unrecognized action {unknown}, which is not among tools")

    def refusal(self, tool_name: str, arguments: Any) -> str | None:
        if tool_name not in self._validators:
            return f"Cedar evaluation failed: {tool_name!r} is not among the tools that the policies cover"
        fault = best_match(self._validators[tool_name].iter_errors(arguments))
        return None if fault is None else f"Cedar evaluation failed: at {fault.json_path}, {fault.message}"


def _actions_in(tree: Any) -> Iterator[str]:
    match tree:
        case {"type": "Action", "id": str(name)}:
            yield name
        case dict() | list():
            for branch in tree.values() if isinstance(tree, dict) else tree:
                yield from _actions_in(branch)
