"""How many calls of each tool an agent has been permitted."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ...types.content import Message

_TOTALS = "cedar-authorization"
_UNFINISHED = "strands:paused:cedar"


class CallCounts:
    """Keeps the totals in `agent.state`. A call passes the hooks again after a pause, and then keeps its number."""

    def __init__(self) -> None:
        # A sub-agent's state is reset for each call of it, and that must not renew its allowance.
        self._in_memory: WeakKeyDictionary[Agent, dict[str, int]] = WeakKeyDictionary()

    def number_of(self, agent: Agent, call_id: str, tool_name: str, *, is_counted: bool) -> int:
        """Tell which call of its tool this is, from 1. With `is_counted`, the total includes it already."""
        earlier = _unfinished(agent).get(call_id)
        if earlier is not None and earlier["tool"] == tool_name:
            return int(earlier["number"])
        total = self._totals(agent).get(tool_name, 0)
        return total if is_counted and total else total + 1

    def admit(self, agent: Agent, call_id: str, tool_name: str, number: int) -> None:
        totals = self._totals(agent)
        totals[tool_name] = max(totals.get(tool_name, 0), number)
        self._store(agent, totals)
        # Calls that share an id cannot be told apart, and must not share a number. Each of their passes counts.
        if _ids_in_batch(agent).count(call_id) < 2:
            entry = {"tool": tool_name, "number": number, "batch": _batch_of(agent)}
            agent.state.set(_UNFINISHED, {**_unfinished(agent), call_id: entry})

    def finish(self, agent: Agent, call_id: str) -> None:
        """If a hook has the call run again, that is one more."""
        others = _unfinished(agent)
        others.pop(call_id, None)
        if others:
            agent.state.set(_UNFINISHED, others)
        else:
            agent.state.delete(_UNFINISHED)

    def reset(self, agent: Agent | None) -> None:
        for each in list(self._in_memory) if agent is None else [agent]:
            self._store(each, {})
            each.state.delete(_UNFINISHED)

    def _totals(self, agent: Agent) -> dict[str, int]:
        stored = agent.state.get(_TOTALS)
        totals = stored if isinstance(stored, dict) else {}
        for name, count in self._in_memory.setdefault(agent, {}).items():
            totals[name] = max(totals.get(name, 0), count)
        return totals

    def _store(self, agent: Agent, totals: dict[str, int]) -> None:
        self._in_memory[agent] = totals
        agent.state.set(_TOTALS, totals)


def _unfinished(agent: Agent) -> dict[str, dict[str, Any]]:
    """Give the permitted calls of this batch that have no result. Models use the same ids again in later batches."""
    entries = agent.state.get(_UNFINISHED) or {}
    return {call_id: entry for call_id, entry in entries.items() if entry["batch"] == _batch_of(agent)}


def _batch_of(agent: Agent) -> str | None:
    return _last_reply(agent).get("tracking_id")


def _ids_in_batch(agent: Agent) -> list[str]:
    return [block["toolUse"]["toolUseId"] for block in _last_reply(agent)["content"] if "toolUse" in block]


def _last_reply(agent: Agent) -> Message:
    nothing: Message = {"role": "assistant", "content": []}
    return next((message for message in reversed(agent.messages) if message["role"] == "assistant"), nothing)
