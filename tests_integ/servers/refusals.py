"""What Bedrock and Anthropic are known to refuse in the messages of a request, checked on its JSON body."""

import re
from itertools import groupby


def converse_faults(body):
    turns = _turns(body["messages"])
    if turns[0][0] != "user":
        yield "starts with the assistant"
    names = []
    for message in body["messages"]:
        blocks = message["content"]
        items = [item for block in blocks for item in block.get("toolResult", {}).get("content", ())]
        names += [block["document"]["name"] for block in blocks + items if "document" in block]
        if any("document" in block for block in blocks) and not any("text" in block for block in blocks):
            yield "a document with no text"
    if len(set(names)) < len(names):
        yield "two documents of one name"
    if any(not re.fullmatch(r"([\w()\[\]-]+ ?)+", name, re.ASCII) or len(name) > 200 for name in names):
        yield "a document's name"
    yield from claude_faults({"messages": [{**m, "content": _as_claude(m["content"])} for m in body["messages"]]})


def claude_faults(body):
    if any(not message["content"] for message in body["messages"]):
        yield "an empty message"
    used = []
    waiting = []
    for role, blocks in _turns(body["messages"]):
        results = [block for block in blocks if block["type"] == "tool_result"]
        if blocks[: len(results)] != results or sorted(r["tool_use_id"] for r in results) != sorted(waiting):
            yield "results that do not answer the calls"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        used += waiting
        for result in results:
            if result["is_error"] and {item["type"] for item in result["content"]} != {"text"}:
                yield "an error result that is not text"
        items = [item for result in results for item in result["content"]]
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks + items):
            yield "blank text"
        if role == "assistant" and (blocks[-1]["type"] == "thinking" or any(b["type"] == "image" for b in blocks)):
            yield "an answer with an image, or that ends in thinking"
    if waiting:
        yield "a call with no result"
    if len(set(used)) < len(used) or not all(re.fullmatch(r"[\w-]+", each, re.ASCII) for each in used):
        yield "a call's id"
    last = body["messages"][-1]
    if last["role"] == "assistant" and last["content"][-1].get("text", "").endswith(" "):
        yield "a last answer that ends in a space"


def _turns(messages):
    runs = groupby(messages, lambda message: message["role"])
    return [(role, [block for message in run for block in message["content"]]) for role, run in runs]


def _as_claude(blocks):
    written = []
    for block in blocks:
        [(kind, body)] = block.items()
        if kind == "toolUse":
            written.append({"type": "tool_use", "id": body["toolUseId"]})
        elif kind == "toolResult":
            fields = {"tool_use_id": body["toolUseId"], "is_error": body.get("status") == "error"}
            written.append({"type": "tool_result", "content": _as_claude(body["content"]), **fields})
        elif kind in ("text", "json"):
            written.append({"type": "text", "text": str(body)})
        else:
            written.append({"type": "thinking" if kind == "reasoningContent" else kind})
    return written
