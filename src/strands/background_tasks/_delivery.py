"""Giving the model the result of a task, as if it had asked the management tool for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import dumps
from ..event_loop._asides import forget_asides, with_asides
from ..event_loop._session import in_session

if TYPE_CHECKING:
    from ..event_loop._steps import Loop
    from ._task import Task


async def deliver(loop: Loop, task: Task, tool_name: str) -> None:
    if getattr(loop.agent.model, "stateful", False) is True:
        # The server keeps the history, and would refuse the result of a call that it has not seen.
        blocks: list[Any] = [{"text": dumps(block["json"])} if "json" in block else block for block in task.report()]
        await loop.add({"role": "user", "content": [{"text": "A background task has ended."}, *blocks]}, show=False)
        return
    call_id = _unused_id(loop, task)
    if call_id is None:
        return
    call: Any = {"toolUse": {"name": tool_name, "toolUseId": call_id, "input": {"mode": "get", "task_id": task.id}}}
    await _add_call(loop, call)
    result: Any = {"toolResult": {"toolUseId": call_id, "status": "success", "content": task.report()}}
    # What the user said during a pause goes with the result, so that the roles keep alternating.
    message = with_asides(loop.run.state, {"role": "user", "content": [result]})
    forget_asides(loop.run.state)
    await loop.add(message, show=False)


def _unused_id(loop: Loop, task: Task) -> str | None:
    """A crash may have left a delivery in the history, whole or in part. None means that it is whole."""
    results = [
        block["toolResult"]
        for message in loop.transcript.messages
        for block in message["content"]
        if "toolResult" in block and block["toolResult"]["toolUseId"].startswith(task.id)
    ]
    if any(result.get("status") == "success" for result in results):
        return None
    return f"{task.id}-{len(results)}" if results else task.id


async def _add_call(loop: Loop, call: Any) -> None:
    """Many providers refuse two replies in a row, so the call joins a reply that ends the history."""
    last = loop.transcript.last
    if last is None or last["role"] != "assistant":
        await loop.add({"role": "assistant", "content": [call]}, show=False)
        return
    last["content"] = [*last["content"], call]
    if (session := loop.agent._session_manager) is not None:
        # This is the one method by which every session manager replaces a stored message.
        await in_session(session, session.redact_latest_message, last, loop.agent)
