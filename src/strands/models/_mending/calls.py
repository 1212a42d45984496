"""Gives each tool call an id that the service takes, and exactly one result at the start of the next turn.

Neighbouring messages of one role are one turn, because both services join them.
"""

import hashlib
import json
import logging
from itertools import groupby
from operator import itemgetter

from .rules import Block, Rules, WireMessage

logger = logging.getLogger(__name__)

# It may have run, so the model must not be told that it did not.
_NO_RESULT = "[No result was recorded for this call. It is not known whether the tool ran.]"

# The id of a call in the history, and its id in the request.
_Ids = tuple[str, str]


def pair_calls(messages: list[WireMessage], rules: Rules) -> list[WireMessage]:
    paired: list[WireMessage] = []
    used: set[str] = set()
    waiting: list[_Ids] = []
    for role, turn in groupby(messages, itemgetter("role")):
        if role == "assistant":
            for message in turn:
                paired.append(_with_usable_ids(message, rules, used, waiting))
        else:
            paired.extend(_answering(waiting, list(turn), rules))
            waiting = []
    if waiting:
        paired.extend(_answering(waiting, [{"role": "user", "content": []}], rules))
    return paired


def _with_usable_ids(message: WireMessage, rules: Rules, used: set[str], waiting: list[_Ids]) -> WireMessage:
    """Add the message's calls to `waiting`. Other vendors' ids may repeat in each turn, or hold any character."""
    for position, block in enumerate(message["content"]):
        if "toolUse" in block:
            stored = sent = block["toolUse"]["toolUseId"]
            while sent in used or not (isinstance(sent, str) and rules.call_ids.fullmatch(sent)):
                sent = "call_" + hashlib.sha256(ascii((sent, len(used))).encode()).hexdigest()[:24]
            used.add(sent)
            waiting.append((stored, sent))
            if sent != stored:
                message = _replacing(message, position, _with_id(block, "toolUse", sent))
        elif "toolResult" in block and (sent := _claim(waiting, block["toolResult"]["toolUseId"])):
            # The service ran this tool itself, within the assistant's turn.
            message = _replacing(message, position, _with_id(block, "toolResult", sent))
    return message


def _answering(waiting: list[_Ids], turn: list[WireMessage], rules: Rules) -> list[WireMessage]:
    """Rewrite a user's turn so that it opens with one result for each waiting call, and holds no other."""
    if _already_answers(waiting, turn):
        return turn
    results: list[Block] = []
    others: list[list[Block]] = []
    for message in turn:
        others.append([])
        for block in message["content"]:
            if "toolUse" in block:
                others[-1].append({"text": f"[A call of the tool {block['toolUse']['name']}, which was not made.]"})
            elif "toolResult" not in block:
                others[-1].append(block)
            elif sent := _claim(waiting, block["toolResult"]["toolUseId"]):
                results.append(_with_id(block, "toolResult", sent))
            else:
                others[-1].extend(_as_plain_content(block["toolResult"]))
    for stored, sent in waiting:
        logger.warning("the history has no result for the tool call %r, so the model is told that", stored)
        status = {"status": "error"} if rules.result_status else {}
        results.append({"toolResult": {"toolUseId": sent, "content": [{"text": _NO_RESULT}], **status}})
    others[0] = results + others[0]
    return [{**message, "content": content} for message, content in zip(turn, others, strict=True) if content]


def _already_answers(waiting: list[_Ids], turn: list[WireMessage]) -> bool:
    expected = iter(waiting)
    for message in turn:
        for block in message["content"]:
            ids = next(expected, None)
            if ids is None:
                if "toolResult" in block or "toolUse" in block:
                    return False
            elif "toolResult" not in block or not block["toolResult"]["toolUseId"] == ids[0] == ids[1]:
                return False
        if next(expected, None) is not None:
            return False
    return True


def _claim(waiting: list[_Ids], stored: str) -> str | None:
    """Take the first waiting call that has this id in the history, and give its id in the request."""
    for position, ids in enumerate(waiting):
        if ids[0] == stored:
            return waiting.pop(position)[1]
    return None


def _as_plain_content(result: Block) -> list[Block]:
    """Keep what a result says when its call is gone, as after the history was shortened."""
    failed = "failed " if result.get("status") == "error" else ""
    blocks = [{"text": f"[The output of an earlier {failed}tool call follows. The user did not write it.]"}]
    for item in result.get("content") or ():
        blocks.append({"text": json.dumps(item["json"], ensure_ascii=False)} if "json" in item else item)
    return blocks


def _with_id(block: Block, kind: str, call_id: str) -> Block:
    return {**block, kind: {**block[kind], "toolUseId": call_id}}


def _replacing(message: WireMessage, position: int, block: Block) -> WireMessage:
    content = list(message["content"])
    content[position] = block
    return {**message, "content": content}
