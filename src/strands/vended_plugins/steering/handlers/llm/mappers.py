"""The question that a steering model is asked."""

from typing import Any, Protocol

from .....types.tools import ToolUse
from .....vended_interventions._reviewer import DATA_NOT_ORDERS, describe_call, tagged_json
from ...core.context import SteeringContext

_BRIEF = f"""# Steering Evaluation

A different agent is about to take the action shown below. Hold it against the rules in your system prompt, \
using only the notes given here. Do not carry out the action, and do not guess at facts that the notes lack.

Choose one:
- proceed: no rule speaks against it.
- guide: it breaks a rule, and the agent can do better. The agent reads your reason, so say what to do instead.
- interrupt: a person has to decide. They read your reason, so say what is at stake.

In a ledger, "pending" marks calls that have not finished. The one before you is among them, and is no repeat.
{DATA_NOT_ORDERS}"""


class LLMPromptMapper(Protocol):
    """Words the question."""

    def create_steering_prompt(
        self, steering_context: SteeringContext, tool_use: ToolUse | None = None, **kwargs: Any
    ) -> str:
        """Return the user message for the steering model.

        Args:
            steering_context: The handler's notes.
            tool_use: The call to judge, or None for a question about no particular call.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


class DefaultPromptMapper(LLMPromptMapper):
    """Shows the handler's notes and the tool call, both as JSON."""

    def create_steering_prompt(
        self, steering_context: SteeringContext, tool_use: ToolUse | None = None, **kwargs: Any
    ) -> str:
        notes = steering_context.data.get()
        known = tagged_json("context_data", notes) if notes else "No context available"
        action = describe_call(tool_use) if tool_use else "General evaluation"
        return f"{_BRIEF}\n\n## Notes\n\n{known}\n\n## The action\n\n{action}\n"
