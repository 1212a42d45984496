"""Deciding which calls go to the background, and offering the model that choice."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from .._base.warn import warn_caller
from ._config import BackgroundTasksConfig

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..types.tools import AgentTool, ToolSpec, ToolUse

FLAG = "_background_execution"
"""The extra input by which the model sends one call to the background."""

_FLAG_SCHEMA = {"type": "boolean", "description": "Set to true to go on with other work while this call runs."}
# A property that is added beside one of these keywords may not reach the object that the schema describes.
_COMBINING_KEYWORDS = ("$ref", "allOf", "anyOf", "oneOf", "not", "if", "then", "else")
# These edit the history, which the loop would be using at the same time.
_HISTORY_TOOLS = ("pin_context", "summarize_context", "truncate_context")


class Policy:
    """A checked `BackgroundTasksConfig`.

    Raises:
        TypeError: A value is of the wrong kind, or two lists name the same tool.
    """

    def __init__(self, config: BackgroundTasksConfig) -> None:
        if not isinstance(config, dict):
            raise TypeError(f"background_tasks takes True, False or a BackgroundTasksConfig dict, not {config!r}")
        known = sorted(BackgroundTasksConfig.__annotations__)
        if unknown := sorted(config.keys() - known):
            warn_caller(f"Invalid configuration parameters: {unknown}. background_tasks takes {known}.")
        self.manage_tool_name = config.get("manage_tool_name", "strands_manage_background_task")
        self.waits = config.get("wait_for_completion", True)
        self.max_concurrency = config.get("max_concurrency", 4)
        self.timeout = config.get("timeout", math.inf)
        if type(self.max_concurrency) is not int or self.max_concurrency < 1:
            raise TypeError(f"max_concurrency must be a positive whole number, not {self.max_concurrency!r}")
        if isinstance(self.timeout, bool) or not isinstance(self.timeout, (int, float)) or not self.timeout > 0:
            raise TypeError(f"timeout must be a positive number of seconds, not {self.timeout!r}")
        self._modes: dict[str, str] = {}
        self._assign("agentic", config.get("agentic", ()))
        self._assign("always", config.get("always", ()))
        self._assign("never", config.get("never", ()))
        if "agentic" not in config:
            self._modes.setdefault("*", "agentic")

    def check(self, tools: Iterable[AgentTool]) -> None:
        """Raise a `TypeError` that lists each tool which cannot be used as the settings ask."""
        if faults := [fault for tool in tools if (fault := self._fault_of(tool))]:
            raise TypeError(" ".join(faults))

    def allows(self, tool: AgentTool | None) -> bool:
        """Tell whether the tool may run in the background at all."""
        return tool is not None and self._mode_of(tool) != "never" and self._is_separable(tool)

    def offer(self, tool: AgentTool, spec: ToolSpec) -> ToolSpec:
        """Give the spec that the model gets, with the flag if the choice is the model's."""
        if not self._lets_model_choose(tool):
            return spec
        schema = _schema_of(spec)
        properties = {**schema.get("properties", {}), FLAG: {**_FLAG_SCHEMA}}
        return {**spec, "inputSchema": {"json": {**schema, "type": "object", "properties": properties}}}

    def route(self, tool: AgentTool | None, request: ToolUse) -> tuple[ToolUse, bool]:
        """Give the call without its flag, and whether it goes to the background.

        Raises:
            TypeError: The flag is no boolean, or the tool cannot be used as the settings ask.
        """
        wanted = False
        if isinstance(request["input"], dict) and FLAG in request["input"]:
            arguments = request["input"].copy()
            wanted = arguments.pop(FLAG)
            request = {**request, "input": arguments}
        if not isinstance(wanted, bool):
            raise TypeError(f"'{FLAG}' must be a boolean, so the tool did not run. Send true or false.")
        if tool is None:
            return request, False
        self.check([tool])
        is_forced = self._mode_of(tool) == "always" and self._is_separable(tool)
        return request, is_forced or (wanted and self._lets_model_choose(tool))

    def _assign(self, mode: str, tools: Any) -> None:
        if isinstance(tools, str):
            raise TypeError(f"{mode!r} must be a list of tools or tool names. Write [{tools!r}].")
        for tool in tools:
            name = getattr(tool, "tool_name", tool)
            if not isinstance(name, str):
                raise TypeError(f"{mode!r} must be a list of tools or tool names, and {tool!r} is neither.")
            if (other := self._modes.setdefault(name, mode)) != mode:
                raise TypeError(f"Tool {name!r} cannot be configured as both {other!r} and {mode!r}. Keep one.")

    def _mode_of(self, tool: AgentTool) -> str:
        return self._modes.get(tool.tool_name) or self._modes.get("*", "never")

    def _is_separable(self, tool: AgentTool) -> bool:
        """The loop needs the results of some tools before it can take its next step."""
        ends_turn = tool.tool_type == "structured_output" or getattr(tool, "delegate", False) is True
        return not ends_turn and tool.tool_name not in (self.manage_tool_name, *_HISTORY_TOOLS)

    def _lets_model_choose(self, tool: AgentTool) -> bool:
        return self._mode_of(tool) == "agentic" and self._is_separable(tool) and _has_room_for_flag(tool.tool_spec)

    def _fault_of(self, tool: AgentTool) -> str | None:
        name = tool.tool_name
        schema = _schema_of(tool.tool_spec)
        if FLAG in (schema.get("properties") or ()) or FLAG in (schema.get("required") or ()):
            return f"Tool {name!r} declares reserved parameter '{FLAG}', which has to be renamed."
        mode = self._modes.get(name)  # A "*" passes over the tools that it cannot apply to.
        if mode == "always" and not self._is_separable(tool):
            return f"Tool {name!r} cannot run in the background, since the loop needs its result. List it as 'never'."
        if mode == "agentic" and not self._lets_model_choose(tool):
            why = "its input is no plain object" if self._is_separable(tool) else "it cannot run in the background"
            return f"Tool {name!r} cannot use agentic background selection, since {why}. Take it out of 'agentic'."
        return None


def _schema_of(spec: ToolSpec) -> dict[str, Any]:
    schema = spec.get("inputSchema", {})
    return schema.get("json", schema)  # type: ignore[no-any-return]


def _has_room_for_flag(spec: ToolSpec) -> bool:
    schema = _schema_of(spec)
    is_object = schema.get("type", "object") == "object" and isinstance(schema.get("properties", {}), dict)
    return is_object and not any(keyword in schema for keyword in _COMBINING_KEYWORDS)
