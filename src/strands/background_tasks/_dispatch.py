"""A call in a batch that turns into a task once its hooks and approvals have let it through."""

from __future__ import annotations

import uuid
from typing import TYPE_CHECKING, Any

from .._base.replay import unique_hex
from ..interrupt._question import Halt
from ..interrupt._records import records_lock
from ..tools._call import ToolCall
from ._execution import Execution
from ._services import Services
from ._task import Task, drop_record, share_record

if TYPE_CHECKING:
    from ..types.tools import AgentTool

_RECEIPT = """\
This call now runs as a background task.
Task ID: {task_id}
Tool: {tool_name}
Status: {status}
You will be given its result when it ends. Do not ask for it, and do not repeat the call."""


class Dispatch(ToolCall):
    """Its result is a receipt with the task's id. A call that a hook stops or questions stays in its batch."""

    def __init__(self, call: ToolCall, services: Services) -> None:
        super().__init__(call._site, call.tool_use, call.key, call._idempotency_key, call._keep)  # noqa: SLF001
        self._services = services

    async def run(self) -> None:
        run = self._run
        record = run.state.records.get(self.key)
        earlier = [task for task in self._services.board.tasks if task.idempotency_key == self._idempotency_key]
        if earlier:  # The process died before it had stored this batch's results.
            self._give_receipt(earlier[0])
        elif run.signal.is_set() or (record and (record.in_flight or record.outcome or record.journal or record.once)):
            await super().run()  # What has begun in the foreground ends there.
        else:
            try:
                await self._hand_over()
            except (Exception, Halt) as error:
                # Raising now would cancel the siblings. Outside a resume, a halt would also drop their results.
                self.error = error
                if isinstance(error, Halt) and not run.policy.keeps_step_open:
                    self.error = error.error or error

    async def _hand_over(self) -> None:
        state = self._run.state
        task = Task.for_call(str(uuid.UUID(unique_hex(), version=4)), self.tool_use, self._idempotency_key)
        task.requester = self._run.requester
        share_record(state, self.key, task.own_state, task.key)
        execution = Execution(self._services, task, self._site, task.own_state)
        await execution.start_apart()
        tool = execution.tool
        if tool is not None and self._services.policy.allows(tool) and not self._run.signal.is_set():
            await self._admit(execution, tool)
            return
        execution.withdraw()
        await self._services.board.changes.wait_until(lambda: execution.is_over)
        share_record(task.own_state, task.key, state, self.key)
        if isinstance(execution.error, Halt) and execution.error.error is None:
            await super().run()  # Hooks chose a foreground tool or none, or a cancel came. No tool has started.
            return
        if execution.error is not None:
            raise execution.error
        self.questions = execution.call.questions
        if execution.call.result is not None:
            with records_lock:
                state.records.pop(self.key, None)  # The other call has closed it.
                self._finish(execution.call.result, "cancelled")
        for event in execution.early_events if self._site.emit is not None else ():
            await self._site.show(event)

    async def _admit(self, execution: Execution, tool: AgentTool) -> None:
        """Store the task before it starts. After a crash it is then found as lost, and never started unasked."""
        task = execution.task
        board = self._services.board
        run: Any = self._run
        # An agent as a tool is only safe to enter again if its steps are stored, and those of a task are not.
        task.repeatable = getattr(tool, "idempotent", False) is True and tool.tool_type != "agent"
        try:
            with records_lock:
                task.keep_state()
                board.add(task)
                drop_record(run.state, self.key)
                self._give_receipt(task)
            await self._services.keeper.store(run)
        except BaseException:
            with board.changing():
                task.fail("The task could not be stored, so it was not started.")
                task.stored_state = None
            execution.withdraw()
            raise
        execution.release()

    def _give_receipt(self, task: Task) -> None:
        text = _RECEIPT.format_map(task.summary)
        self._finish({"toolUseId": self.tool_use["toolUseId"], "status": "success", "content": [{"text": text}]}, "")
