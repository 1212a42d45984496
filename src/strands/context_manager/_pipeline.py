"""Running a context manager's strategies for one agent."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from ..hooks.events import AfterModelCallEvent, BeforeInvocationEvent, BeforeModelCallEvent
from ..hooks.registry import HookOrder
from ..types.exceptions import ContextWindowOverflowException
from ._rule import LastResort
from ._spans import as_opener, is_request
from ._types import ContextState, ContextStrategy

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ._archive import Archive

logger = logging.getLogger(__name__)

_MOST_RETRIES = 3


class Pipeline:
    def __init__(self, strategies: list[ContextStrategy], archive: Archive | None) -> None:
        self._strategies = strategies
        self._archive = archive
        self._retries = 0

    def attach(self, agent: Agent) -> None:
        agent.add_hook(_flag_request, BeforeInvocationEvent, order=HookOrder.SDK_LAST)
        agent.add_hook(self._before_call, BeforeModelCallEvent)
        agent.add_hook(self._after_call, AfterModelCallEvent)

    async def _before_call(self, event: BeforeModelCallEvent) -> None:
        await self._run(event, event.projected_input_tokens, overflow=False)

    async def _after_call(self, event: AfterModelCallEvent) -> None:
        overflow = isinstance(event.exception, ContextWindowOverflowException)
        if overflow and self._retries < _MOST_RETRIES and await self._run(event, None, overflow=True):
            self._retries += 1
            event.retry = True
        else:
            self._retries = 0

    async def _run(self, event: BeforeModelCallEvent | AfterModelCallEvent, tokens: int | None, overflow: bool) -> bool:
        agent, usage = event.agent, event.invocation_context
        state = ContextState(agent.messages, agent, 0.0, overflow, self._archive, usage and usage.auxiliary())
        await _measure(state, tokens)
        changed = False
        for strategy in self._strategies:
            changed |= await _attempt(strategy, state)
        state.overflow = overflow and not changed  # What the strategies did may be enough.
        if state.utilization >= 1 and tokens is not None and not changed:
            await _measure(state, None)  # The projection builds on the last reply's usage, which may predate a cut.
        return await _attempt(LastResort(), state) or changed


async def _attempt(strategy: ContextStrategy, state: ContextState) -> bool:
    try:
        changed = bool(await strategy.apply(state))
    except Exception:
        logger.warning("Context strategy %r failed, and is skipped", getattr(strategy, "name", strategy), exc_info=True)
        return False
    if changed:
        await _measure(state, None)
    return changed


async def _measure(state: ContextState, tokens: int | None) -> None:
    agent = state.agent
    try:
        if tokens is None:
            specs = agent.tool_registry.get_all_tool_specs()
            tokens = await agent.model.count_tokens(state.messages, tool_specs=specs, system_prompt=agent.system_prompt)
    except Exception as error:
        logger.warning("The size of the context is unknown, so only an overflow will shrink it: %s", error)
        state.utilization = 0.0
    else:
        state.utilization = agent.model.estimate_utilization(tokens)


def _flag_request(event: BeforeInvocationEvent) -> None:
    messages = list(event.messages or ())
    if requests := [at for at, message in enumerate(messages) if is_request(message)]:
        messages[requests[-1]] = as_opener(messages[requests[-1]])
        event.messages = messages
