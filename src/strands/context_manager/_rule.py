"""An offload strategy: a method, a target and conditions."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from .._base.warn import warn_caller
from .._history.content import Block, media_kind, parts
from .._history.pins import is_pinned
from ..hooks.events import MessageAddedEvent
from ._conditions import Conditions, Count
from ._methods import Method, Truncate, discard
from ._retrieval import RETRIEVAL_TOOL_NAME
from ._spans import is_note, placeholder, removable, size_of
from ._targets import position_of, selector, tool_names
from ._types import ContextState, OffloadTarget

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ._archive import Archive

logger = logging.getLogger(__name__)


class Rule:
    """Aimed at `"*"`, a rule removes whole messages. Otherwise it replaces blocks, and the messages stay.

    A block rule that has nothing to wait for acts as a message arrives, so the model never gets the original.
    """

    def __init__(self, method: Method, target: OffloadTarget, conditions: Conditions | None = None) -> None:
        self.name = f"offload:{method.name}"
        self._method = method
        self._target = target
        self._selects = selector(target)
        self._conditions = conditions or Conditions()
        self._on_arrival = target != "*" and not self._conditions.waits
        self._measured: WeakKeyDictionary[Agent, set[str | None]] = WeakKeyDictionary()

    def __repr__(self) -> str:
        return f"Offload.{self._method.name}({self._target!r})"

    def when(
        self,
        *,
        context_utilization: int | float | str | None = None,
        block_threshold: int | str | None = None,
        preserve_recent: int | str | None = None,
    ) -> Rule:
        """Give this strategy with conditions.

        Args:
            context_utilization: Wait until the request is this large: 0.8, "80%", or 1,000 tokens and up.
            block_threshold: Touch only what is larger than this many tokens, or than a share of the window ("5%").
            preserve_recent: Spare this many of the latest matching messages, or a share of them ("50%").

        Raises:
            ValueError: A value is out of range, or the conditions do not suit the strategy.
        """
        conditions = Conditions.from_options(
            context_utilization=context_utilization, block_threshold=block_threshold, preserve_recent=preserve_recent
        )
        rule = Rule(self._method, self._target, conditions)
        # A share of the window has no size until the strategy meets a model, in `init`.
        size = conditions.block_threshold
        rule._check(size.number if isinstance(size, Count) else None)
        return rule

    def init(self, agent: Agent, archive: Archive | None = None) -> None:
        self._check(self._conditions.threshold_tokens(agent.model))
        if isinstance(self._conditions.context_utilization, Count):
            wanted = self._conditions.context_utilization.number
            if not (window := agent.model.context_window_limit):
                warn_caller(f"{self!r} waits for {wanted} tokens, which may never fit: set context_window_limit")
            elif wanted > window:
                raise ValueError(f"context_utilization={wanted} can never be reached in a window of {window} tokens")
        if not self._on_arrival:
            return
        if self._conditions == Conditions():
            warn_caller(f"{self!r} has no conditions, so the model never reads what it matches. See .when()")

        async def on_arrival(event: MessageAddedEvent) -> None:
            state = ContextState(event.agent.messages, event.agent, 0.0, archive=archive)
            try:
                if (at := position_of(state.messages, event.message)) is not None:
                    await self._shrink_message(state, at)
            except Exception:
                logger.warning("%r failed on a new message, which stays as it is", self, exc_info=True)

        agent.add_hook(on_arrival, MessageAddedEvent)

    async def apply(self, context: ContextState) -> bool:
        if not self._conditions.is_full_enough(context):
            return False
        messages = context.messages
        everything = range(len(messages))
        if self._on_arrival:  # What is left are messages that never arrived: given, restored or unpinned ones.
            measured = self._measured.get(context.agent, ())
            due = [at for at in everything if messages[at].get("tracking_id", at) not in measured]
        else:
            due = self._conditions.without_recent([at for at in everything if any(self._matches(context, at))])
            if self._target == "*":
                return await self._remove_messages(context, due)
            due = [at for at in due if 0 < at < len(messages) - 1]
        return any([await self._shrink_message(context, at) for at in due])

    def _check(self, threshold: int | None) -> None:
        if self._target == "*" and self._conditions == Conditions():
            raise ValueError(f"{self!r} would act on every message at every call: add a condition with .when()")
        if self._target == "media" and self._on_arrival:
            raise ValueError(f"{self!r} would hide media from the model: set context_utilization or preserve_recent")
        if not isinstance(self._method, Truncate) or self._conditions.block_threshold is None:
            return
        if self._target == "*":
            raise ValueError(f"{self!r} goes by position and takes no block_threshold; Offload.drop does")
        if threshold is not None and threshold <= (kept := self._method.preview_tokens):
            raise ValueError(f"block_threshold ({threshold}) must be greater than preview_tokens ({kept})")

    def _matches(self, state: ContextState, at: int) -> Iterator[tuple[int, Block, str | None]]:
        message = state.messages[at]
        names = tool_names(state.messages, at)
        for position, block in enumerate(message["content"]):
            tool = names.get(block["toolResult"]["toolUseId"]) if "toolResult" in block else None
            if self._selects(block, message["role"], tool):
                yield position, block, tool

    async def _remove_messages(self, state: ContextState, due: list[int]) -> bool:
        steps = removable(state.messages, set(due))
        model = state.agent.model
        if (threshold := self._conditions.threshold_tokens(model)) is not None:
            large = {at for step in steps for at in step if await model.count_tokens([state.messages[at]]) > threshold}
            steps = [step for step in steps if not large.isdisjoint(step)]
        return await self._method.remove(state, steps)

    async def _shrink_message(self, state: ContextState, at: int) -> bool:
        if is_pinned(state.messages, at):
            return False
        message = state.messages[at]
        content = list(message["content"])
        for position, block, tool in list(self._matches(state, at)):
            # Offloading what the model has just fetched would send it round in circles.
            fetched = tool == RETRIEVAL_TOOL_NAME and state.archive is not None
            if not fetched and (smaller := await self._shrink_block(state, at, position, block)):
                content[position] = smaller
        if self._on_arrival and "tracking_id" in message:
            self._measured.setdefault(state.agent, set()).add(message["tracking_id"])
        if content == message["content"]:
            return False
        message["content"] = content
        return True

    async def _shrink_block(self, state: ContextState, at: int, position: int, block: Any) -> Any:
        items = parts(block)
        message = state.messages[at]
        earlier = {item["offloaded"]["method"] for item in items if "offloaded" in item}
        may_go_further = self._method.name == "drop" and "toolResult" in block and "drop" not in earlier
        if not items or (earlier and not may_go_further) or not block.get("text", "x").strip():
            return None
        tokens = await size_of(state, [{"role": message["role"], "content": [block]}])
        unmeasurable = tokens == 0 and not self._on_arrival and any(map(media_kind, items))
        threshold = self._conditions.threshold_tokens(state.agent.model)
        if threshold is not None and tokens <= threshold and not unmeasurable:
            return None
        if (shrunk := await self._method.shrink(state, block, tokens)) is None:
            return None
        text, kept = shrunk
        reference = await state.archive.ensure_archived(block, message, position) if state.archive else None
        note = placeholder(self._method.name, text, reference, tokens)
        return (
            {**block, "toolResult": {**block["toolResult"], "content": [note, *kept]}}
            if "toolResult" in block
            else note
        )


class LastResort:
    """Gives up the oldest fifth of a history that does not fit even after the other strategies."""

    name = "offload:emergency-truncate"

    async def apply(self, context: ContextState) -> bool:
        if not context.overflow and context.utilization < 1:
            return False
        messages = context.messages
        steps = removable(messages, range(len(messages)))
        spent = [step for step in steps if not is_note(messages[step.start])]
        if not spent:
            return False
        end = spent[len(spent) // 5].stop
        return await discard(context, [step for step in steps if step.stop <= end], "truncate")
