"""The calls of one model message, and the one result that each of them gets."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..interrupt import PendingToolExecution
from ..interrupt._records import MODEL_RECORD, records_lock
from ..tools._call import ToolCall
from ._asides import forget_asides, with_asides
from ._owed_results import note_results
from ._transcript import Transcript, calls_in

if TYPE_CHECKING:
    from ..interrupt._run import Run
    from ..interrupt._state import InterruptState
    from ..tools._call_site import CallSite
    from ..types._invocation_context import InvocationContext
    from ..types.content import Message, Messages


class Batch:
    """Opens the batch in the run's pause state, or takes up the one that is there."""

    def __init__(self, site: CallSite, message: Message) -> None:
        self._state = state = site.run.state
        if state.pending_tool_execution is None:
            state.pending_tool_execution = PendingToolExecution(message, [])
        self.pending = state.pending_tool_execution
        self.message = message = self.pending.assistant_message
        stem, keep = message.get("tracking_id"), partial(_keep, state, self.pending)
        self.calls = [
            ToolCall(site, request, str(position), f"{stem or request['toolUseId']}:{position}", keep)
            for position, request in enumerate(calls_in(message))
        ]
        if self.pending.completed_tool_results:
            self._hand_out_results()

    @property
    def unfinished(self) -> list[ToolCall]:
        return [call for call in self.calls if call.result is None]

    @property
    def has_effects(self) -> bool:
        started = (record.in_flight or record.outcome or record.journal for record in self._state.records.values())
        return bool(self.pending.completed_tool_results) or any(started)

    async def close(self, text: str, outcome: str = "cancelled") -> Message:
        """Give each call that is left an error result, and give all results."""
        for call in self.unfinished:
            await call.refuse(text, outcome)
        return self.results()

    def results(self) -> Message:
        """Give the message with the results so far, in the order of the request."""
        return {"role": "user", "content": [{"toolResult": c.result} for c in self.calls if c.result is not None]}

    def put_in_order(self) -> None:
        """Sort what is kept, while no call runs."""
        done = [(int(call.key), call.result) for call in self.calls if call.result is not None]
        with records_lock:
            self._state.finished = [position for position, _ in done]
            self.pending.completed_tool_results = [result for _, result in done]
        records = self._state.records
        self._state.records = dict(sorted(records.items(), key=lambda item: int(item[0]) if item[0].isdigit() else -1))

    def _hand_out_results(self) -> None:
        """Go by position where that is known. Upstream, and packages that edit the results, leave only the ids."""
        results, positions = self.pending.completed_tool_results, self._state.finished
        for result, position in zip(results, [*positions, *[-1] * len(results)], strict=False):
            fits = [call for call in self.unfinished if call.tool_use["toolUseId"] == result["toolUseId"]]
            if call := next((each for each in fits if int(each.key) == position), fits[0] if fits else None):
                call.result = result
                if (record := self._state.close_record(call.key)) is not None:
                    self._state.forget(record, (q for q in self._state.questions_of(record) if q.response is None))
        self.put_in_order()


def _keep(state: InterruptState, pending: PendingToolExecution, call: ToolCall) -> None:
    assert call.result is not None
    state.finished.append(int(call.key))
    pending.completed_tool_results.append(call.result)


def is_through(state: InterruptState, history: Messages) -> bool:
    """Tell whether the history has moved past the step that the state still holds, as after a crash between writes."""
    pending = state.pending_tool_execution
    if pending is None:
        return MODEL_RECORD in state.records and bool(history) and bool(calls_in(history[-1]))
    asked, answered = pending.assistant_message, False
    for message in reversed(history):
        if message.get("tracking_id", 1) == asked.get("tracking_id", 2) or (
            "tracking_id" not in asked and message["content"] == asked["content"]
        ):
            return answered
        answered = answered or any("toolResult" in block for block in message["content"])
    # The request itself is gone: a window has trimmed it, or the model keeps the history.
    return answered and len(pending.completed_tool_results) == len(calls_in(asked))


async def add_results(run: Run, transcript: Transcript, results: Message, context: InvocationContext | None) -> Message:
    """Put the results of a batch into the history, followed by whatever was said while the batch was paused."""
    message = with_asides(run.state, results)
    forget_asides(run.state)
    note_results(run.host, message)
    await transcript.add(message, run, context)
    return message
