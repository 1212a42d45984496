"""What one agent has yet to save to one store."""

from __future__ import annotations

import asyncio
import logging
from itertools import count
from typing import TYPE_CHECKING

from ..._base.bridge import run_sync
from ...types.exceptions import AggregateMemoryError
from .._spans import current_link, traced
from .._stores import ExtractionPlan
from .._tasks import finished, outcomes
from ..types import AddMessagesContext
from .types import ExtractionResult, ExtractorContext

if TYPE_CHECKING:
    from ...hooks.events import MessageAddedEvent
    from ...models.model import Model
    from ...types._invocation_context import InvocationContext
    from ...types.content import Message

logger = logging.getLogger(__name__)

_FAILURES_BEFORE_RESTING = 10
_FIRES_PER_TRY_WHILE_RESTING = 3


class Backlog:
    """Messages wait here until they are saved, so a failure or a cancellation only delays them.

    At most one task saves at a time, which keeps the order. While anything waits, the backlog is in `unsaved`, where
    the manager finds it even after the agent is gone.
    """

    def __init__(self, plan: ExtractionPlan, model: Model, unsaved: dict[Backlog, None]) -> None:
        self._plan = plan
        self._model = model
        self._unsaved = unsaved
        self._numbers = count()
        self._messages: dict[int, Message] = {}  # The agent's own objects, so that a redaction shows here too.
        self._facts: list[ExtractionResult] = []
        self._task: asyncio.Task[None] | None = None
        self._due = False
        self._usage: InvocationContext | None = None
        self._failures = 0
        self._fires_while_resting = 0

    def note(self, event: MessageAddedEvent) -> None:
        self._messages[next(self._numbers)] = event.message
        self._unsaved[self] = None

    def fire(self, invocation_context: InvocationContext | None = None) -> None:
        """Start a save. A store that keeps failing is tried less often."""
        if self._failures >= _FAILURES_BEFORE_RESTING:
            self._fires_while_resting += 1
            if self._fires_while_resting % _FIRES_PER_TRY_WHILE_RESTING:
                return
        self._usage = None if invocation_context is None else invocation_context.auxiliary()
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            run_sync(self.flush)
        else:
            self._start()

    async def flush(self) -> None:
        self._start()
        await self.settle()

    async def settle(self) -> None:
        """Wait for the save that is under way, if any."""
        if self._task is not None:
            await finished(self._task)

    def _start(self) -> None:
        self._due = True
        if self._task is None or self._task.done() or not self._task.get_loop().is_running():
            self._task = asyncio.create_task(self._drain(current_link()))

    async def _drain(self, link: object) -> None:
        while self._due and (self._messages or self._facts):
            self._due = False
            try:
                await self._save(link)
            except Exception as error:
                self._failures += 1
                level = logging.WARNING if self._failures < _FAILURES_BEFORE_RESTING else logging.ERROR
                logger.log(level, "Saving to memory store %r failed, and will be retried: %s", self._plan.name, error)
        if not self._messages and not self._facts:
            self._unsaved.pop(self, None)

    async def _save(self, link: object) -> None:
        plan, taken = self._plan, list(self._messages)
        batch = {number: kept for number in taken if (kept := plan.filtered(self._messages[number]))}
        with traced(
            "extract",
            plan.name,
            message_count=len(batch),
            filtered_count=len(taken) - len(batch),
            extractor=None if plan.extractor is None else type(plan.extractor).__name__,
            agent_span_context=link,
        ) as report:
            if batch:
                await self._hand_over(batch)
            for number in taken:
                del self._messages[number]
            report["entry_count"] = len(batch) if plan.extractor is None else await self._add_facts()
        if batch or report["entry_count"]:
            self._failures = self._fires_while_resting = 0

    async def _hand_over(self, batch: dict[int, Message]) -> None:
        messages = list(batch.values())
        if self._plan.extractor is None:
            await self._plan.store.add_messages(messages, AddMessagesContext(list(batch)))
        else:
            self._facts += await self._plan.extractor.extract(messages, ExtractorContext(self._model, self._usage))

    async def _add_facts(self) -> int:
        """Write the facts. Only those that fail stay, so a retry neither asks the model again nor adds duplicates."""

        async def add(fact: ExtractionResult) -> None:
            await self._plan.store.add(fact.content, fact.metadata)
            self._facts.remove(fact)

        results = await outcomes(map(add, list(self._facts)))
        if errors := [result for result in results if isinstance(result, BaseException)]:
            raise AggregateMemoryError(f"{len(errors)} of {len(results)} facts were refused: {errors[0]}", errors)
        return len(results)
