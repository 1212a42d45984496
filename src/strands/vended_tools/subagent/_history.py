"""The prompt of a sub-agent, with as much of its parent's conversation as it is to see."""

from __future__ import annotations

import json

from ..._base.codec import copy_tree
from ..._history.boundaries import find_valid_trim_point
from ...types.content import ContentBlock, Messages

MODES = ("none", "all", "no_tools")

_HANDOVER = "Everything before this was another agent's conversation. That agent now gives you this task:"
_TRANSCRIPT = "For background, this is another agent's conversation, as a JSON list:\n"


def prompt_for(task: str, history: Messages, mode: str, last: int | None) -> str | Messages:
    """Put the history before the task, in one of the `MODES`. `last` limits the number of messages."""
    if mode == "all" and (messages := _usable_part(history, last)):
        _append(messages, "user", [{"text": f"{_HANDOVER}\n\n{task}"}])
        return messages
    if mode == "no_tools" and (turns := _spoken_turns(history[-last:] if last else history)):
        # As JSON on one line, no text in a message can pass for another turn, or for the task.
        return f"{_TRANSCRIPT}{json.dumps(turns, ensure_ascii=False)}\n\n{_HANDOVER}\n\n{task}"
    return task


def _usable_part(history: Messages, last: int | None) -> Messages:
    """Copy the history, less the calls that are still running and what only the parent's model can take."""
    results = [block["toolResult"] for message in history for block in message["content"] if "toolResult" in block]
    finished = {result["toolUseId"] for result in results}
    messages: Messages = []
    for message in history:
        is_running = message is history[-1]  # A model may give a new call the id of a finished one.
        blocks = [block for block in message["content"] if _is_shared(block, set() if is_running else finished)]
        if blocks:
            _append(messages, message["role"], copy_tree(blocks))
    if last is None:
        return messages
    # More than `last` are kept where the cut would fall between a call and its result.
    cuts = range(len(messages) - last, 0, -1)
    return messages[next((cut for cut in cuts if find_valid_trim_point(messages, cut) == cut), 0) :]


def _is_shared(block: ContentBlock, finished: set[str]) -> bool:
    if "toolUse" in block:
        return block["toolUse"]["toolUseId"] in finished
    return block.keys().isdisjoint(("reasoningContent", "injected"))


def _append(messages: Messages, role: str, blocks: list[ContentBlock]) -> None:
    """Add to the last message if it has the same role, since providers want the roles to alternate."""
    if not messages or messages[-1]["role"] != role:
        messages.append({"role": "user" if role == "user" else "assistant", "content": []})
    messages[-1]["content"] += blocks


def _spoken_turns(history: Messages) -> list[dict[str, str]]:
    turns = []
    for message in history:
        text = "\n".join(block["text"] for block in message["content"] if "text" in block)
        if text.startswith(_TRANSCRIPT):  # The parent is a sub-agent too. Its own background is not passed on.
            text = text.partition(f"\n\n{_HANDOVER}\n\n")[2]
        if text.strip():
            turns.append({"role": message["role"], "text": text})
    return turns
