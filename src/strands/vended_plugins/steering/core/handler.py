"""The base class of steering handlers."""

from __future__ import annotations

import inspect
import logging
from functools import partial
from typing import TYPE_CHECKING, Any

from ....hooks.events import AfterModelCallEvent, BeforeToolCallEvent
from ....interventions._steps import earlier_question, hold_to, still_undecided, tell_model
from ....interventions.actions import default_evaluate, is_one_of
from ....plugins.decorator import hook
from ....plugins.plugin import Plugin
from .action import Guide, Interrupt, ModelSteeringAction, Proceed, ToolSteeringAction
from .context import SteeringContext, SteeringContextProvider

if TYPE_CHECKING:
    from ....agent.agent import Agent
    from ....types.content import Message
    from ....types.event_loop import StopReason
    from ....types.tools import ToolUse

logger = logging.getLogger(__name__)


class SteeringHandler(Plugin):
    """Judges an agent's tool calls and replies. Override either `steer_` method.

    Args:
        context_providers: They keep `steering_context` up to date for those methods. By default there are none.
    """

    name: str = "steering"

    def __init__(self, context_providers: list[SteeringContextProvider] | None = None) -> None:
        super().__init__()
        self.steering_context = SteeringContext()
        self._note_takers = [taker for provider in context_providers or () for taker in provider.context_providers()]

    def init_agent(self, agent: Agent) -> None:
        for taker in self._note_takers:
            agent.add_hook(partial(self._take_notes, taker), taker.event_type)
        # A sub-agent is built anew after its pause, and its rules must still know what it has done.
        pause = agent._interrupt_state
        agent.add_snapshot_part(
            f"notes of {self.name}", lambda: (pause.is_live and self.steering_context.data.get()) or None, self._recall
        )

    def _recall(self, notes: dict[str, Any]) -> None:
        data = self.steering_context.data
        for key, value in () if data.get() else notes.items():  # One that has notes has lived on, and knows better.
            data.set(key, value)

    async def steer_before_tool(self, *, agent: Agent, tool_use: ToolUse, **kwargs: Any) -> ToolSteeringAction:
        """Judge a tool call. If this raises, the call is cancelled.

        Args:
            agent: The agent that is being steered.
            tool_use: The id, the name and the input of the call that is about to run.
            **kwargs: Holds the `invocation_context`, in which to count any model call made here.
        """
        return Proceed(reason="This handler does not judge tool calls")

    async def steer_after_model(
        self, *, agent: Agent, message: Message, stop_reason: StopReason, **kwargs: Any
    ) -> ModelSteeringAction:
        """Judge a reply before it enters the history. If this raises, the reply stands.

        Args:
            agent: The agent that is being steered.
            message: What the model wrote.
            stop_reason: Why it stopped, such as "end_turn" or "tool_use".
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
        return Proceed(reason="This handler does not judge replies")

    @hook
    async def provide_tool_steering_guidance(self, event: BeforeToolCallEvent) -> None:
        """Carry out what `steer_before_tool` decides.

        Args:
            event: The call, which this may cancel or pause.

        Raises:
            ValueError: The decision is none of steering's actions.
        """
        # Handlers with names of their own ask separately, or one's answer would pass for the other's.
        question = f"{self.name}_input_{event.tool_use['name']}"
        if earlier := earlier_question(event, question):
            hold_to(earlier, event)
        action = Interrupt(reason=earlier.reason["message"]) if earlier else await self._judge_call(event)
        if isinstance(action, Interrupt):
            if still_undecided(event):
                return
            answer = event.interrupt(name=question, reason={"message": action.reason})
            if not (default_evaluate(answer) or is_one_of(answer, "approve", "approved")):
                event.cancel_tool = f"Manual approval denied: {action.reason}"
        elif isinstance(action, Guide):
            event.cancel_tool = f"Tool call cancelled. {action.reason} Act on this before anything else."
        elif not isinstance(action, Proceed):
            raise ValueError(f"Unknown steering action {action!r}: return steering's Proceed, Guide or Interrupt")

    @hook
    async def provide_model_steering_guidance(self, event: AfterModelCallEvent) -> None:
        """Carry out what `steer_after_model` decides.

        Args:
            event: The reply, which this may discard. A failed call is passed over.

        Raises:
            ValueError: The decision is neither `Proceed` nor `Guide`.
        """
        if (reply := event.stop_response) is None:
            return
        try:
            action = await self.steer_after_model(
                agent=event.agent, message=reply.message, stop_reason=reply.stop_reason
            )
        except Exception:
            logger.warning("%s failed on a reply, which stands", self.name, exc_info=True)
            return
        if isinstance(action, Guide):
            event.retry = True
            await tell_model(event, action.reason)
        elif not isinstance(action, Proceed):
            raise ValueError(f"Unknown steering action {action!r}: for a reply, return steering's Proceed or Guide")

    async def _judge_call(self, event: BeforeToolCallEvent) -> ToolSteeringAction:
        # An override from before `invocation_context` existed may have no place for it.
        takes = inspect.signature(self.steer_before_tool).parameters.values()
        has_room = any(each.kind is each.VAR_KEYWORD or each.name == "invocation_context" for each in takes)
        extra = {"invocation_context": event.invocation_context} if has_room else {}
        try:
            return await self.steer_before_tool(agent=event.agent, tool_use=event.tool_use, **extra)
        except Exception:
            logger.warning("%s failed on %r, which is cancelled", self.name, event.tool_use["name"], exc_info=True)
            return Guide(reason="The steering check on it failed, so it was not allowed. Tell the user.")

    def _take_notes(self, taker: Any, event: Any) -> Any:
        return taker(event, self.steering_context)
