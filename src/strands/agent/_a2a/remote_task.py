"""What the caller knows of one remote task."""

from __future__ import annotations

import contextlib
import logging
import uuid
from typing import TYPE_CHECKING, Any

import httpx
from a2a.client import A2AClientError
from a2a.types import Message, Part, Role, TaskIdParams

from ...interrupt._question import Interrupt
from ...interrupt._state import InterruptState
from .wire import WireQuestion

if TYPE_CHECKING:
    from collections.abc import Callable

    from a2a.client import Client

logger = logging.getLogger(__name__)

_STORED = ("task_id", "context_id", "mark", "sent", "refusals")


class RemoteTask:
    """The host of a call and its resumes. Each prompt gets its own, so one A2AAgent serves any number at once.

    Attributes:
        mark: Names the remote pause that the questions are from.
        asked: The questions that the server is waiting on, by our ids for them.
        sent: The ids whose answers may have reached the server.
        refusals: Counts refused messages, which a server may keep in the history all the same.
    """

    def __init__(self, connect: Callable[[], contextlib.AbstractAsyncContextManager[Client]]) -> None:
        self.connect = connect
        self._interrupt_state = InterruptState()
        self.task_id: str | None = None
        self.context_id: str | None = None
        self.mark: str | None = None
        self.asked: dict[str, WireQuestion] = {}
        self.sent: list[str] = []
        self.refusals = 0
        self.busy = False

    def answers(self) -> dict[str, Any]:
        """Give the answers that the server has not been seen to take."""
        return {name: value for name, value in self._interrupt_state.answers().items() if name in self.asked}

    def open_questions(self) -> list[Interrupt]:
        return self._interrupt_state.open_questions()

    def take_questions(self, questions: list[WireQuestion], mark: str | None, asker: str) -> None:
        """Take on a new pause. A question that is still open keeps its id, and any answer that is yet to be sent."""
        state = self._interrupt_state
        unsent = {name: question for name, question in self.asked.items() if name not in self.sent}
        asked = {name: question for name, question in unsent.items() if question in questions}
        # While a pause is answered a few at a time, its earlier answers may be repeated.
        kept = {
            name: each
            for name, each in state.interrupts.items()
            if name in asked or (asked and each.response is not None)
        }
        for question in [question for question in questions if question not in asked.values()]:
            # Two tasks may well use one id, and some servers use one twice.
            name = state.ledger.issue(f"v1:a2a:{self.task_id or ''}:{question.id or question.name}")
            asked[name], kept[name] = question, question.as_interrupt(name, asker)
        state.interrupts, self.asked, self.sent, self.mark = kept, asked, [], mark

    def message(self, parts: list[Part]) -> Message:
        """Build the next message. Answers that are sent again have the same id, so the task's history shows them."""
        seed = repr([self.task_id, self.mark, sorted(self.answers()), self.refusals])
        name = uuid.uuid4() if self.task_id is None else uuid.uuid5(uuid.NAMESPACE_OID, seed)
        ids: dict[str, Any] = {"message_id": str(name), "task_id": self.task_id, "context_id": self.context_id}
        return Message(role=Role.user, parts=parts, **ids)

    async def cancel(self) -> None:
        """Tell the server that nobody waits for the task any more, if it can be reached."""
        if self.task_id is None:
            return
        try:
            async with self.connect() as client:
                await client.cancel_task(TaskIdParams(id=self.task_id))
        except (A2AClientError, httpx.HTTPError) as error:
            logger.warning("Could not cancel the remote task %r: %s", self.task_id, error)

    async def abandon_interrupts_async(self, message: str | None = None) -> None:
        self._interrupt_state.deactivate()
        await self.cancel()

    def dump(self) -> dict[str, Any]:
        live = vars(self).copy()
        asked = {name: question.model_dump(by_alias=True) for name, question in live["asked"].items()}
        return {**self._interrupt_state.stored(), "a2a": {**{name: live[name] for name in _STORED}, "asked": asked}}

    def load(self, snapshot: dict[str, Any]) -> None:
        stored = snapshot["a2a"]
        self._interrupt_state.load(snapshot)
        self.asked = {name: WireQuestion.model_validate(fields) for name, fields in stored["asked"].items()}
        vars(self).update({name: stored[name] for name in _STORED})
