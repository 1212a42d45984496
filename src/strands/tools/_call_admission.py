"""What a call has to pass before its tool runs: the hooks, earlier rejections, and the approval gate."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from ..hooks.events import BeforeToolCallEvent
from ..interrupt._question import BEFORE_TOOL, HANDMADE, MIDDLEWARE, REPLAY_DIVERGED, TOOL, InterruptException
from ._call_approval import Gate, NotRun, keep_approval_of_missing_tool, take_edit
from ._call_site import CANCELLED, CANCELLED_BY_HOOK, CallSite, chosen_tool
from ._policy import policy_of, warn_if_out_of_reach

if TYPE_CHECKING:
    from ..interrupt._attempt import Attempt
    from ..types.tools import AgentTool, ToolUse


@dataclass
class Admission:
    """The tool and the call as hooks and approvers have left them. If the attempt has `raised`, it is to pause.

    Attributes:
        refusal: Why the call is not to run.
        gate: What holds the call to its approval through any middleware. None if no policy is involved.
    """

    tool: AgentTool | None
    tool_use: ToolUse
    refusal: str | None = None
    gate: Gate | None = None


async def admit(site: CallSite, attempt: Attempt, tool: AgentTool | None) -> Admission:
    record = attempt.record
    run = site.run
    requested: Any = attempt.tool_use
    admission = Admission(tool, copy_tree(record.request or requested))
    if run.listens(BeforeToolCallEvent) or record.questions:
        await _pass_hooks(site, attempt, admission)
    if record.questions:
        if (rejection := attempt.refusal(BEFORE_TOOL, MIDDLEWARE, TOOL, HANDMADE, REPLAY_DIVERGED)) is not None:
            admission.refusal = rejection
            return admission
        if attempt.raised:  # The hook that has asked may yet change its mind, or the call.
            admission.refusal = None
            return admission
        attempt.warn_of_unread(BEFORE_TOOL)
    if admission.refusal is None:
        await _pass_gate(site, attempt, admission)
    if admission.refusal is None and not attempt.raised and run.signal.is_set() and not run.policy.keeps_step_open:
        admission.refusal = CANCELLED
    return admission


async def _pass_hooks(site: CallSite, attempt: Attempt, admission: Admission) -> None:
    """Run the hooks on the model's call or, once an approver has edited it, on the edit."""
    edit = take_edit(attempt) if attempt.record.questions else None
    # A hook may have put another tool in the place of the model's. The edit is an input for that tool alone.
    if edit is None or edit["tool"] != admission.tool_use["name"]:
        await _fire(site, attempt, admission)
        is_redirected = edit is not None and admission.tool is not None and admission.tool.tool_name == edit["tool"]
        if not is_redirected or admission.refusal is not None or attempt.raised:
            return
    assert edit is not None
    admission.tool_use = {**admission.tool_use, "name": edit["tool"], "input": copy_tree(edit["input"])}
    await _fire(site, attempt, admission)


async def _fire(site: CallSite, attempt: Attempt, admission: Admission) -> None:
    if not site.run.listens(BeforeToolCallEvent):
        return
    name = (attempt.tool_use or admission.tool_use)["name"] if admission.tool is None else admission.tool.tool_name
    site.expose(site.invocation_state)
    fields = (site.run.host, admission.tool, admission.tool_use, site.invocation_state)
    event = BeforeToolCallEvent(*fields, invocation_context=site.context)
    await site.run.fire(event, attempt)
    admission.tool = chosen_tool(event, name)
    admission.tool_use = event.tool_use
    if event.cancel_tool:
        admission.refusal = event.cancel_tool if isinstance(event.cancel_tool, str) else CANCELLED_BY_HOOK


async def _pass_gate(site: CallSite, attempt: Attempt, admission: Admission) -> None:
    tool = admission.tool
    has_own_policy = tool is not None and policy_of(tool) is not None
    try:
        if tool is None:
            keep_approval_of_missing_tool(attempt)
        elif attempt.policies or attempt.record.questions or site.has_middleware or has_own_policy:
            requested = (attempt.tool_use or admission.tool_use)["name"]
            admission.gate = Gate(attempt, tool, admission.tool_use, requested)
            await admission.gate.admit()
            admission.tool_use = admission.gate.tool_use
    except InterruptException:
        pass  # The attempt has the question in `raised`.
    except NotRun as refusal:
        admission.refusal = str(refusal)
        return
    is_alone = site.run.parent is None and not attempt.policies
    if is_alone and tool is not None and (attempt.raised or not has_own_policy):
        warn_if_out_of_reach(tool.tool_name, is_paused=bool(attempt.raised))
