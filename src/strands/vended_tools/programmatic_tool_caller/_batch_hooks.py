"""Showing a call from the code to the hooks on `BeforeToolsEvent`, as a batch of one. Those can be gates too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._base.codec import copy_tree
from ...hooks import BeforeToolsEvent
from ...interrupt._attempt import Attempt
from ...interrupt._question import BEFORE_TOOLS
from ...tools._call_site import CANCELLED_BY_HOOK

if TYPE_CHECKING:
    from ...tools._call import ToolCall
    from ...tools._call_site import CallSite
    from ...types.content import Message


def record_key(call_key: str) -> str:
    """Name the record that holds these hooks' questions about a call."""
    return f"before {call_key}"


async def passes_batch_hooks(site: CallSite, call: ToolCall) -> bool:
    """Tell whether the call may run. If not, a hook has cancelled it or has an open question about it."""
    run = site.run
    key = record_key(call.key)
    if key not in run.state.records and not run.listens(BeforeToolsEvent):
        return True
    attempt = Attempt(run, run.state.record_of(key))
    message: Message = {"role": "assistant", "content": [{"toolUse": copy_tree(call.tool_use)}]}
    event = BeforeToolsEvent(run.host, message, site.invocation_state, invocation_context=site.context)
    site.expose(site.invocation_state)
    await run.fire(event, attempt)
    refusal = attempt.refusal()
    if refusal is None and attempt.must_wait(BEFORE_TOOLS):
        return False
    requests = [block["toolUse"] for block in message["content"] if "toolUse" in block]
    if refusal or event.cancel or not requests:
        attempt.report("cancelled")
        # Another hook may have asked in the same attempt, and nobody needs to answer that any more.
        run.state.forget(attempt.record, attempt.pause())
        await call.refuse(refusal or (event.cancel if isinstance(event.cancel, str) else "") or CANCELLED_BY_HOOK)
        return False
    attempt.report("continued")
    if not attempt.record.questions:
        run.state.close_record(key)
    call.tool_use = {**requests[0], "toolUseId": call.tool_use["toolUseId"]}
    return True
