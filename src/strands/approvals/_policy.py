"""The hook that asks before a tool runs."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from .._base.settle import settled
from ..hooks.events import BeforeToolCallEvent
from ..hooks.registry import _AFTER_ALL, HookProvider, HookRegistry
from ..interrupt._askable import bound_attempt, deadline, owner_distance_of
from ..interrupt._question import BEFORE_TOOL, Origin
from ..tools._call_approval import approval_for
from ..tools._call_site import chosen_tool
from ..tools._metadata import FunctionToolMetadata, whole_schema

if TYPE_CHECKING:
    from ..types.tools import AgentTool, ToolUse

logger = logging.getLogger(__name__)

QUESTION_NAME = "approval"


class RequireApproval(HookProvider):
    """Pauses before the matching tools run, and then runs exactly what was approved.

    It asks after every other hook, so the question shows the final input. Several policies that match one call share
    one question.

    Args:
        tools: Tool names, or patterns such as "delete_*".
        when: Given the call (its "name" and "input"), tells whether to ask. If it raises, or a value has
            another type than the tool's schema says, the call is asked about.
        expires_in: Seconds after which an open question counts as rejected.
        inherit: Also cover every agent that is called within this agent's tools, at any depth.
    """

    def __init__(
        self,
        *tools: str,
        when: Callable[[ToolUse], bool | Awaitable[bool]] | None = None,
        expires_in: float | None = None,
        inherit: bool = True,
    ) -> None:
        if not tools or not all(isinstance(name, str) and name for name in tools):
            raise ValueError(
                f"RequireApproval takes tool names or patterns, as in ('refund', 'delete_*'); got {tools!r}"
            )
        if when is not None and not callable(when):
            raise TypeError(f"when takes a function of the tool call, not {when!r}")
        deadline(expires_in)  # Refuses a bad value now.
        self.tools, self.when, self.expires_in, self.inherit = tools, when, expires_in, inherit

    def register_hooks(self, registry: HookRegistry, **kwargs: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self._gate, order=_AFTER_ALL, inherit=self.inherit)

    def _gate(self, event: BeforeToolCallEvent[Any]) -> Awaitable[None] | None:
        attempt = bound_attempt(event)
        requested = (attempt and attempt.tool_use or event.tool_use)["name"]
        tool = None if event.cancel_tool else chosen_tool(event, requested)
        if attempt is not None:
            attempt.guards += ((owner_distance_of(event), self._covers),)
        if tool is None or (tool.tool_type == "structured_output" and tool.tool_name not in self.tools):
            return None  # Giving the answer has no effect, so a pattern does not mean it.
        if not self._names_any(tool.tool_name, requested, event.tool_use["name"]):
            if any(fnmatchcase(tool.tool_name.lower(), pattern.lower()) for pattern in self.tools):
                logger.warning("%r runs with no approval: %r differs from it only in case", tool.tool_name, self.tools)
            return None
        if self.when is not None:
            return self._ask_if_needed(event, tool)
        self._ask(event, tool)
        return None

    async def _ask_if_needed(self, event: BeforeToolCallEvent[Any], tool: AgentTool) -> None:
        if await self._is_needed(tool, event.tool_use):
            self._ask(event, tool)

    async def _covers(self, tool: AgentTool, call: ToolUse) -> bool:
        return self._names_any(tool.tool_name) and await self._is_needed(tool, call)

    def _names_any(self, *names: str) -> bool:
        return any(fnmatchcase(name, pattern) for name in names for pattern in self.tools)

    async def _is_needed(self, tool: AgentTool, call: ToolUse) -> bool:
        try:
            return self.when is None or bool(await settled(self.when(copy_tree(call)))) or _gets_converted(tool, call)
        except Exception:
            logger.warning("`when` failed for a call of %r, so it needs approval", call["name"], exc_info=True)
            return True

    def _ask(self, event: BeforeToolCallEvent[Any], tool: AgentTool) -> None:
        attempt, call = bound_attempt(event), event.tool_use
        if attempt is None:
            event.cancel_tool = f"{tool.tool_name} needs approval, and there is no way to ask for it from here."
            return
        if attempt.refusal() is not None or any(not question._origin.approval for question in attempt.raised):
            return  # The call will not run in this pass, and its input may still change.
        earlier = approval_for(attempt, tool.tool_name)
        reason = {"tool": tool.tool_name, "input": call["input"]} if earlier is None else earlier._origin.reason
        origin = Origin(
            BEFORE_TOOL,
            tool_use={**call, "name": tool.tool_name},
            reason=reason,
            schema=copy_tree(_schema_of(tool)),
            approval=True,
            expires_at=deadline(self.expires_in),
            owner_distance=owner_distance_of(event),
        )
        attempt.ask(QUESTION_NAME, origin, call["toolUseId"], by_name=False)


def _schema_of(tool: AgentTool) -> dict[str, Any]:
    schema = tool.tool_spec.get("inputSchema", {})
    return schema.get("json", schema)  # type: ignore[no-any-return]


def _gets_converted(tool: AgentTool, call: ToolUse) -> bool:
    """Tell whether `when` may have judged another value than the tool gets: "false" is true until it is converted."""
    from ..interrupt._schema import has_wrong_type

    metadata = getattr(tool, "_metadata", None)
    if isinstance(metadata, FunctionToolMetadata) and has_wrong_type(whole_schema(metadata), call["input"]):
        return True
    return has_wrong_type(_schema_of(tool), call["input"])
