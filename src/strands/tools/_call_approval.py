"""Holding a call to exactly what a person approved."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.codec import copy_tree, dumps
from ..interrupt._answers import same_value
from ..interrupt._decisions import detail_of
from ..interrupt._question import BEFORE_TOOL, Interrupt

if TYPE_CHECKING:
    from ..interrupt._attempt import Attempt
    from ..types.tools import AgentTool, ToolResult, ToolUse


def approval_for(attempt: Attempt, tool_name: str) -> Interrupt | None:
    """Find the latest approval question that this call has asked about that tool."""
    for question in reversed(attempt.own_questions(BEFORE_TOOL)):
        origin = question._origin
        if origin.approval and origin.reason["tool"] == tool_name:
            return question
    return None


class Permit:
    """What a call may run with, once its hooks are through. An approval binds even if its hook is gone.

    Attributes:
        tool_use: The call, with the input that was shown or that the approver put in its place.
    """

    def __init__(self, attempt: Attempt, tool: AgentTool, tool_use: ToolUse) -> None:
        self.tool_use = tool_use
        self._tool_name, self._guards = tool.tool_name, attempt.guards
        self._input = self._seen_by_hooks = copy_tree(tool_use["input"])
        self._approved = self._edited = False
        question = approval_for(attempt, tool.tool_name)
        if question is not None and question.response is not None:
            self._follow(question)

    async def objection_to(self, tool: AgentTool, tool_use: ToolUse) -> str | None:
        """Check the call that is about to run, after any middleware."""
        same_tool = tool.tool_name == self._tool_name
        if self._approved and not (same_tool and same_value(tool_use["input"], self._input)):
            return "The call was not run: middleware changed it after it was approved. Make such changes in a hook."
        if not (same_tool and same_value(tool_use["input"], self._seen_by_hooks)):
            for _, needs_approval in self._guards:
                if await needs_approval(tool, tool_use):
                    return "The call was not run: it was changed into one that needs an approval which nobody gave."
        return None

    def annotate(self, result: ToolResult) -> ToolResult:
        if not self._edited:
            return result
        note = f"The approver changed the input. The tool ran with: {dumps(self._input)}"
        return {**result, "content": [*result.get("content", ()), {"text": note}]}

    def _follow(self, question: Interrupt) -> None:
        shown, edit = question._origin.reason["input"], detail_of(question.response, "input")
        self._approved, self._edited = True, edit is not None and not same_value(edit, shown)
        self._input = edit if self._edited else shown
        # The approver speaks for every policy up to their own level.
        self._guards = tuple(guard for guard in self._guards if guard[0] > question._origin.owner_distance)
        if not same_value(
            self.tool_use["input"], self._input
        ):  # Else it may hold richer values than their stored form.
            self.tool_use = {**self.tool_use, "input": copy_tree(self._input)}
