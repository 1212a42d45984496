"""Mending a stored history, in memory, so that models accept it."""

import logging
import uuid

from ..tools._tool_helpers import generate_missing_tool_result_content
from ..types.content import Message

logger = logging.getLogger(__name__)


def pair_tool_calls(history: list[Message]) -> list[Message]:
    """Give a history in which each tool call has one result, in the next message, and no result lacks its call.

    Calls in the last message stay open: they may be paused, and the loop decides what becomes of them.
    """
    mended: list[Message] = []
    awaited: list[str] = []
    for message in history:
        results = {block["toolResult"]["toolUseId"]: block for block in message["content"] if "toolResult" in block}
        others = [block for block in message["content"] if "toolResult" not in block]
        if results.keys() == set(awaited) and len(message["content"]) - len(others) == len(awaited):
            mended.append(message)
        else:
            logger.warning("The stored history has results for %s after the calls %s; mending it", [*results], awaited)
            stand_ins = generate_missing_tool_result_content(awaited)
            answers = [results.get(call_id, lost) for call_id, lost in zip(awaited, stand_ins, strict=True)]
            if not results:
                mended += [{"role": "user", "content": answers, "tracking_id": str(uuid.uuid4())}, message]
            elif answers or others:
                mended.append({**message, "content": answers + others})
        awaited = [block["toolUse"]["toolUseId"] for block in others if "toolUse" in block]
    return mended
