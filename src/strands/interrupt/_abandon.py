"""Giving a pause up, at every depth."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .._base.codec import dumps
from .._base.waiting import now
from ._state import InterruptState

if TYPE_CHECKING:
    from ._records import CallRecord, ChildRecord

_SHOWN_CHARACTERS = 500


async def abandon(state: InterruptState, message: str | None, by: str | None = None) -> None:
    """Record the open questions as given up, and release the children that are paused on them."""
    moment = now()
    for question in state.interrupts.values():
        if question.response is None:
            state.ledger.record(question, moment, "abandoned", by)
        elif (entry := state.ledger.latest(question.id)) is not None and entry["outcome"] in (None, "started"):
            entry["outcome"] = "abandoned" if entry["outcome"] is None else "unknown"
    for record in state.records.values():
        await release_children(record, state, message)


async def release_children(record: CallRecord, state: InterruptState, message: str | None) -> None:
    """Close the pauses of children that nobody will resume."""
    for child in record.journal:
        await _release(child, state, message)


def work_done_inside(record: CallRecord) -> list[str]:
    """Describe the tool calls that this call's children have made, so that nobody takes them for undone."""
    steps = [f"the step {key!r}" for key, entry in record.once.items() if "value" in entry and "attempt" in entry]
    return steps + [line for child in record.journal for line in _work_in(child.snapshot or {})]


async def _release(child: ChildRecord, state: InterruptState, message: str | None) -> None:
    if child.is_finished:
        return
    if child.last_run is not None and child.last_run.still_holds_pause():
        await child.last_run.host.abandon_interrupts_async(message)
        if child.snapshot is None:
            return
    # Children with sessions of their own may be out of reach now. They find the note when they are next called.
    for stored in _with_descendants(child):
        if stored.snapshot is None and stored.identity is not None:
            notes = [[*stored.identity, inner] for inner in stored.routes]
            state.ledger.abandoned += [note for note in notes if note not in state.ledger.abandoned]


def _pause_in(snapshot: dict[str, Any]) -> InterruptState:
    holder = snapshot.get("_internal_state", snapshot)  # A Graph or Swarm keeps its pause one level down.
    return InterruptState.from_dict(holder["interrupt_state"]) if "interrupt_state" in holder else InterruptState()


def _with_descendants(child: ChildRecord) -> Iterator[ChildRecord]:
    yield child
    for record in _pause_in(child.snapshot or {}).records.values():
        for child in record.journal:
            yield from _with_descendants(child)


def _work_in(snapshot: dict[str, Any]) -> Iterator[str]:
    pause = _pause_in(snapshot)
    blocks = [block for message in _since_last_prompt(snapshot.get("messages", [])) for block in message["content"]]
    if pause.pending_tool_execution is not None:
        blocks += [{"toolResult": result} for result in pause.pending_tool_execution.completed_tool_results]
    calls = {}
    for block in blocks:
        if "toolUse" in block:
            calls[block["toolUse"]["toolUseId"]] = block["toolUse"]
        elif "toolResult" in block and (call := calls.get(block["toolResult"]["toolUseId"])):
            result = block["toolResult"]
            yield f"{call['name']}({_brief(call['input'])}): {result.get('status')}, {_brief(result.get('content'))}"
    for name, node in snapshot.get("node_results", {}).items():
        if node.get("status") != "interrupted":
            yield f"the node {name!r}: {node.get('status')}, {_brief(_said_in(node['result']))}"
    for record in pause.records.values():
        if record.in_flight and not record.awaits_child:
            yield "one more call had started, and its outcome is unknown"
        yield from work_done_inside(record)


def _said_in(result: dict[str, Any]) -> Any:
    said = result.get("message", result)
    return said.get("content", said) if isinstance(said, dict) else said


def _since_last_prompt(messages: list[Any]) -> list[Any]:
    for position in reversed(range(len(messages))):
        message = messages[position]
        if message["role"] == "user" and not any("toolResult" in block for block in message["content"]):
            return messages[position:]
    return messages


def _brief(value: Any) -> str:
    try:
        text = dumps(value)
    except (TypeError, ValueError):
        text = repr(value)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."
