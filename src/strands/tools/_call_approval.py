"""Holding a call to exactly what a person approved."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree, dumps
from ..interrupt._answers import same_value
from ..interrupt._decisions import detail_of
from ..interrupt._question import BEFORE_TOOL, Interrupt

if TYPE_CHECKING:
    from ..interrupt._pass import Pass
    from ..types.tools import AgentTool, ToolResult, ToolUse


def approval_for(asking: Pass, tool_name: str) -> Interrupt | None:
    """Find the latest approval question that this call has asked about that tool."""
    for question in reversed(asking.own_questions(BEFORE_TOOL)):
        origin = question.origin
        if origin.approval and len(origin.path) == 1 and origin.reason["tool"] == tool_name:
            return question
    return None


class Approved:
    """A yes, with the input that was shown or that the approver put in its place. It binds even if its hook is gone."""

    def __init__(self, question: Interrupt, tool_use: ToolUse) -> None:
        self._tool_name = question.origin.reason["tool"]
        shown, edit = question.origin.reason["input"], detail_of(question.response, "input")
        self._edited = edit is not None and not same_value(edit, shown)
        self._input: Any = edit if self._edited else shown
        self._tool_use = tool_use

    @classmethod
    def find(cls, asking: Pass, tool: AgentTool | None, tool_use: ToolUse) -> Approved | None:
        question = None if tool is None else approval_for(asking, tool.tool_name)
        return None if question is None or question.response is None else cls(question, tool_use)

    def tool_use(self) -> ToolUse:
        if same_value(self._tool_use["input"], self._input):
            return self._tool_use  # It may hold richer values than their stored form.
        return {**self._tool_use, "input": copy_tree(self._input)}

    def objection_to(self, tool: AgentTool, tool_use: ToolUse) -> str | None:
        if tool.tool_name == self._tool_name and same_value(tool_use["input"], self._input):
            return None
        return "The call was not run: middleware changed it after it was approved. Make such changes in a hook."

    def annotate(self, result: ToolResult) -> ToolResult:
        if not self._edited:
            return result
        note = f"The approver changed the input. The tool ran with: {dumps(self._input)}"
        return {**result, "content": [*result.get("content", ()), {"text": note}]}
