"""The context injector."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..._base.codec import copy_tree
from ...injection._delivery import RenderContent, Renderer
from ...middleware.stages import InvokeModelContext, InvokeModelStage
from ...plugins.plugin import Plugin

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ...injection.types import InjectionTriggerPredicate
    from ...types.content import ContentBlock, Message


class ContextInjector(Plugin):
    """Adds rendered text to the latest user message, as an `injected` block, just before the model is called.

    The block stays in the history, but the model only reads those of the latest user message. Each message gets one
    block from an injector, so a retry or a resume repeats the request exactly.

    Args:
        render_content: Returns the text, or nothing to skip. May be async. The model gets the text unescaped, and
            some models take it as a system message, so keep untrusted content out of it.
        name: Stored as the block's `source`. Give each injector of an agent its own.
        trigger: `"userTurn"` (the default), `"everyTurn"` or a predicate.
    """

    name = "strands:context-injector"

    def __init__(
        self,
        render_content: RenderContent,
        *,
        name: str | None = None,
        trigger: InjectionTriggerPredicate | None = None,
    ) -> None:
        self.name = name or self.name
        self._renderer = Renderer(render_content, trigger)
        super().__init__()

    def init_agent(self, agent: Agent) -> None:
        agent.add_middleware(InvokeModelStage.Input, self._before_call)

    async def _before_call(self, call: InvokeModelContext) -> InvokeModelContext:
        history = call.agent.messages
        if not history or not self._is_due(history[-1]):
            return call
        stored = history[-1]
        text = await self._renderer.text_for(call)
        if text is None or not history or history[-1] is not stored:
            return call

        block: ContentBlock = {"injected": {"text": text, "source": self.name}}
        # Other middleware may have put text for this call alone after the stored blocks; that stays last.
        position = len(stored["content"])
        outgoing = list(call.messages)
        for at in reversed(range(len(outgoing))):
            if outgoing[at]["role"] == "user" and outgoing[at].get("tracking_id") in (None, stored.get("tracking_id")):
                outgoing[at] = _inserted(outgoing[at], position, copy_tree(block))
                break
        # The message stays the same object, so that whoever holds it still sees a later redaction.
        stored["content"] = _inserted(stored, position, block)["content"]
        return replace(call, messages=outgoing)

    def _is_due(self, message: Message) -> bool:
        sources = [block["injected"]["source"] for block in message["content"] if "injected" in block]
        return message["role"] == "user" and self.name not in sources


def _inserted(message: Message, position: int, block: ContentBlock) -> Message:
    content = list(message["content"])
    content.insert(position, block)
    return {**message, "content": content}
