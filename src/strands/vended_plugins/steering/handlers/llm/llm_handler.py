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
    reason: str = Field(description="Why, in words that the agent or the person can act on.")


class LLMSteeringHandler(SteeringHandler):
    """Has a model hold each tool call against the rules in `system_prompt`.

    `model` defaults to the agent's `aux_model`, and `context_providers` to a ledger; pass `[]` for none.
    """

    def __init__(
        self,
        system_prompt: str,
        prompt_mapper: LLMPromptMapper | None = None,
        model: Model | None = None,
        context_providers: list[SteeringContextProvider] | None = None,
    ) -> None:
        super().__init__([LedgerProvider()] if context_providers is None else context_providers)
        self.system_prompt, self.model = system_prompt, model
        self.prompt_mapper = DefaultPromptMapper() if prompt_mapper is None else prompt_mapper

    async def steer_before_tool(
        self, *, agent: Agent, tool_use: ToolUse, invocation_context: InvocationContext | None = None, **kwargs: Any
    ) -> ToolSteeringAction:
        question = self.prompt_mapper.create_steering_prompt(self.steering_context, tool_use=tool_use)
        model = self.model or agent.aux_model
        ruling = await ask_reviewer(model, self.system_prompt, question, LLMSteering, invocation_context)
        if ruling.decision == "proceed":
            return Proceed(reason=ruling.reason)
        return Guide(reason=ruling.reason) if ruling.decision == "guide" else Interrupt(reason=ruling.reason)
