"""The deprecated `agent.structured_output`, which asks the model directly and leaves the history alone."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, TypeVar

from ..hooks.events import AfterInvocationEvent, BeforeInvocationEvent
from ..models._outgoing import adapt_messages, outgoing_message
from ..telemetry._json import serialize
from ..types.events import TypedEvent
from ._prompt import to_messages

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..types.content import Messages
    from .agent import Agent

T = TypeVar("T", bound="BaseModel")


async def ask_for_output(agent: Agent, output_model: type[T], prompt: Any) -> T:
    if agent._interrupt_state.activated:
        raise RuntimeError("cannot call structured output during interrupt. Answer or abandon the pause first.")
    await agent.hooks.invoke_callbacks_async(BeforeInvocationEvent(agent))
    try:
        with agent.tracer.tracer.start_as_current_span("execute_structured_output") as span:
            messages, _ = adapt_messages([*map(outgoing_message, agent.messages + to_messages(prompt))], agent.model)
            if not messages:
                raise ValueError("No conversation history or prompt provided: there is nothing to answer.")
            _describe(span, agent, messages)
            output: T = await _last_output(agent, output_model, messages)
            span.add_event("gen_ai.choice", attributes={"message": serialize(output.model_dump())})
            return output
    finally:
        await agent.hooks.invoke_callbacks_async(AfterInvocationEvent(agent))


async def _last_output(agent: Agent, output_model: type[BaseModel], messages: Messages) -> Any:
    if lost := sorted({kind for block in agent.system_prompt_content or () for kind in block} - {"text"}):
        warnings.warn(f"structured_output sends the system prompt as text, without its {lost} blocks", stacklevel=4)
    event: Any = {}
    async for event in agent.model.structured_output(output_model, messages, system_prompt=agent.system_prompt):
        if isinstance(event, TypedEvent) and event.is_callback_event:
            agent.callback_handler(**event)
    return event["output"]


def _describe(span: Any, agent: Agent, messages: Messages) -> None:
    facts = {"system": "strands-agents", "agent.name": agent.name, "agent.id": agent.agent_id}
    facts["operation.name"] = "execute_structured_output"
    span.set_attributes({f"gen_ai.{name}": value for name, value in facts.items()})
    system: list[Any] = [{"role": "system", "content": [{"text": agent.system_prompt}]}] if agent.system_prompt else []
    for role, content in ((message["role"], message["content"]) for message in system + messages):
        span.add_event(f"gen_ai.{role}.message", attributes={"role": role, "content": serialize(content)})
