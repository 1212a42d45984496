"""The tool results that a stateful model is owed.

Such a model keeps the history itself, and refuses every request until it has a result for each call that it has asked
for. The agent's own history is dropped between calls, so the results wait in its model state, which sessions store.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree
from ..tools._call_site import error_result
from ._transcript import calls_in

if TYPE_CHECKING:
    from ..types.content import Message

INTERRUPTED = "Tool was interrupted."

_OWED = "owed_tool_results"


def note_reply(agent: Any, reply: Message) -> None:
    """The model has answered, so it has had what it was owed. Until its new calls end, they count as interrupted."""
    if _keeps_history(agent):
        agent._model_state.pop(_OWED, None)
        if calls := calls_in(reply):
            agent._model_state[_OWED] = [{"toolResult": error_result(each["toolUseId"], INTERRUPTED)} for each in calls]


def note_results(agent: Any, results: Message) -> None:
    if _OWED in agent._model_state:
        agent._model_state[_OWED] = copy_tree([block for block in results["content"] if "toolResult" in block])


def put_back(agent: Any) -> None:
    """Start the history with the owed results, unless it still has them or the calls that they are for."""
    owed = agent._model_state.get(_OWED)
    if not owed or agent._interrupt_state.pending_tool_execution is not None:
        return
    blocks = (block for message in agent.messages for block in message["content"])
    mentioned = {block[kind]["toolUseId"] for block in blocks for kind in ("toolUse", "toolResult") if kind in block}
    if owed[0]["toolResult"]["toolUseId"] not in mentioned:
        agent.messages.insert(0, {"role": "user", "content": copy_tree(owed)})


def _keeps_history(agent: Any) -> bool:
    # A model that has stored nothing of a conversation has none to go on with. Asking a model takes longer.
    return bool(agent._model_state) and getattr(agent.model, "stateful", False) is True
