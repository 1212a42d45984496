"""Telling a client what its agent does."""

import uuid

from a2a.server.tasks import TaskUpdater
from a2a.types import TaskState

from ...agent._a2a.content import text_part
from ...agent._a2a.wire import REPLY_NAME, question_parts, refusal_parts
from ...interrupt import Interrupt
from ...types._agent_result import AgentResult


class Reply:
    """The response to one message. Text streams as chunks of an artifact or, the older way, as status messages."""

    def __init__(self, updater: TaskUpdater, *, as_artifact: bool) -> None:
        self.updater = updater
        self._as_artifact = as_artifact
        self._artifact_id = str(uuid.uuid4())
        self._begun = False

    async def add_text(self, text: str) -> None:
        if self._as_artifact:
            await self.updater.add_artifact([text_part(text)], self._artifact_id, REPLY_NAME, append=self._begun)
            self._begun = True
        else:
            await self.set_state(TaskState.working, text)

    async def set_state(self, state: TaskState, text: str) -> None:
        await self.updater.update_status(state, self.updater.new_agent_message([text_part(text)]))

    async def refuse(self, reason: str, questions: list[Interrupt]) -> None:
        """Ask the open questions once more, and say why the answers were not taken."""
        parts = [*question_parts(questions), *refusal_parts(reason)]
        await self.updater.requires_input(self.updater.new_agent_message(parts))

    async def finish(self, result: AgentResult) -> None:
        updater = self.updater
        if result.interrupts:
            await updater.requires_input(updater.new_agent_message(question_parts(result.interrupts)))
        elif result.stop_reason == "cancelled":
            await updater.cancel()
        else:
            await self._close_artifact(result)
            await updater.complete()

    async def _close_artifact(self, result: AgentResult) -> None:
        add, text = self.updater.add_artifact, str(result)
        if self._begun and result.structured_output is None:
            await add([text_part("")], self._artifact_id, REPLY_NAME, append=True, last_chunk=True)
        elif text or self._as_artifact:
            await add([text_part(text)], name=REPLY_NAME, last_chunk=self._as_artifact or None)
