"""Steering by rules in plain language."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field

from .....vended_interventions._reviewer import ask_reviewer
from ...context_providers.ledger_provider import LedgerProvider
from ...core.action import Guide, Interrupt, Proceed, ToolSteeringAction
from ...core.handler import SteeringHandler
from .mappers import DefaultPromptMapper, LLMPromptMapper

if TYPE_CHECKING:
    from .....agent.agent import Agent
    from .....models.model import Model
    from .....types._invocation_context import InvocationContext
    from .....types.tools import ToolUse
    from ...core.context import SteeringContextProvider


class LLMSteering(BaseModel):
    """Your ruling on the action."""

    decision: Literal["proceed", "guide", "interrupt"] = Field(description="What happens to the action.")
    """Whether the tool runs, the agent is corrected, or a person is asked."""
    reason: str = Field(description="Why, in words that the agent or the person can act on.")
    """Becomes the `reason` of that action."""


class LLMSteeringHandler(SteeringHandler):
    """Has a model hold each tool call against some rules.

    Args:
        system_prompt: The rules, in plain language.
        prompt_mapper: Words the question about each call. By default it shows the notes and the call as JSON.
        model: The judge. By default, the agent's `aux_model`.
        context_providers: What gathers the notes. By default a ledger of tool calls; pass `[]` for none.
    """

    def __init__(
        self,
        system_prompt: str,
        prompt_mapper: LLMPromptMapper | None = None,
        model: Model | None = None,
        context_providers: list[SteeringContextProvider] | None = None,
    ) -> None:
        super().__init__([LedgerProvider()] if context_providers is None else context_providers)
        self.system_prompt = system_prompt
        self.model = model
        self.prompt_mapper = DefaultPromptMapper() if prompt_mapper is None else prompt_mapper

    async def steer_before_tool(
        self, *, agent: Agent, tool_use: ToolUse, invocation_context: InvocationContext | None = None, **kwargs: Any
    ) -> ToolSteeringAction:
        """Ask the judge about a call, and turn its ruling into an action.

        Args:
            agent: The agent that is being steered.
            tool_use: The id, the name and the input of the call that is about to run.
            invocation_context: Where the judge's tokens are counted.
            **kwargs: Accepted, and not used.
        """
        question = self.prompt_mapper.create_steering_prompt(self.steering_context, tool_use=tool_use)
        model = self.model or agent.aux_model
        ruling = await ask_reviewer(model, self.system_prompt, question, LLMSteering, invocation_context)
        if ruling.decision == "proceed":
            return Proceed(reason=ruling.reason)
        return Guide(reason=ruling.reason) if ruling.decision == "guide" else Interrupt(reason=ruling.reason)
