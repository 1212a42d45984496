"""Getting a structured answer out of the loop."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..models._structured import json_object_in
from ..tools.structured_output._structured_output_tool import StructuredOutputTool
from ..types._invocation_context import has_limit
from ..types.exceptions import StructuredOutputException
from ._steps import CALL_MODEL, Loop, Step, Stop

if TYPE_CHECKING:
    from collections.abc import Sequence

    from pydantic import BaseModel

    from ..tools._call import ToolCall
    from ..types.content import Message

_ATTEMPTS = "structured_output_attempts"
_MOST_FAILURES_IN_A_ROW = 20


class OutputGoal:
    """The model is offered one more tool, whose input is the answer. If it ends its turn without it, it is forced."""

    def __init__(self, model: type[BaseModel], prompt: str | None) -> None:
        self.model = model
        self.tool = StructuredOutputTool(model)
        self.forced = False
        self._failures_in_a_row = 0
        self._prompt = prompt or "Now give your answer in the required structure."

    def as_call(self, message: Message, call_id: str) -> Message | None:
        """Turn a forced reply that came as JSON text into the call that it stands for."""
        answer = json_object_in(message) if self.forced else None
        if answer is None:
            return None
        others = [block for block in message["content"] if "text" not in block]
        call: Any = {"toolUse": {"toolUseId": call_id, "name": self.tool.tool_name, "input": answer}}
        return {**message, "content": [*others, call]}

    async def after_plain_reply(self, loop: Loop, message: Message) -> Step:
        if self.forced:
            if not has_limit(loop.context, _ATTEMPTS):
                raise StructuredOutputException(
                    f"The model did not produce structured output for {self.tool.tool_name}, even when forced. "
                    f"To give it more tries, pass limits={{'{_ATTEMPTS}': 3}}."
                )
            loop.context.count("failed_outputs")
        if (limit := loop.context.exhausted()) is not None:
            return Stop(limit, message)
        self.forced = True
        await loop.add({"role": "user", "content": [{"text": self._prompt}]}, show=False)
        return CALL_MODEL

    def output_of(self, loop: Loop, calls: Sequence[ToolCall]) -> BaseModel | None:
        """Give the answer in a finished batch. A batch that should have had one counts as a failed attempt."""
        tries = [call for call in calls if call.tool_use["name"] == self.tool.tool_name]
        for call in tries:
            if call.result is not None and call.result.get("status") == "success":
                output = self.tool.outputs.get(call.tool_use["toolUseId"])
                if output is not None:
                    return output
                # Outside a resume, a success with no output is a result that a hook or middleware put there.
                if loop.run.policy.records_steps:
                    return self.model(**call.tool_use["input"])
        if not (tries or self.forced):
            self._failures_in_a_row = 0
            return None
        loop.context.count("failed_outputs")
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW and not has_limit(loop.context, _ATTEMPTS):
            refusal = tries[-1].result["content"] if tries and tries[-1].result else "it called another tool"
            raise StructuredOutputException(
                f"The model gave no valid {self.tool.tool_name} in {self._failures_in_a_row} tries in a row. The last "
                f"fault: {refusal}. Loosen the class, or set another bound with limits={{'{_ATTEMPTS}': ...}}."
            )
        return None
