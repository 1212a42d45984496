"""Content blocks in the form of Anthropic's Messages API."""

import base64
import logging

from ...types._mime import MIME_TYPES
from .._blocks import is_given_by_location
from .._chat.content import Block, Json, encoded, text_part, to_part

logger = logging.getLogger("strands.models.anthropic")

PROVIDER = "anthropic"

_TEXT_FORMATS = ("csv", "html", "md", "txt")
READABLE_MIME_TYPES = (
    *(MIME_TYPES["image"][name] for name in ("png", "jpeg", "gif", "webp")),
    *(MIME_TYPES["document"][name] for name in ("pdf", *_TEXT_FORMATS)),
)


def wire_block(block: Block) -> Json | None:
    """Give None for a block that the API would refuse and the conversation can do without."""
    if "text" in block:
        return text_part(str(block["text"]))
    if "toolUse" in block:
        call = block["toolUse"]
        return {"type": "tool_use", "id": call["toolUseId"], "name": call["name"], "input": call["input"]}
    if "toolResult" in block:
        return _tool_result(block["toolResult"])
    if is_given_by_location(block):
        return None
    match block:
        case {"summary": {"text": text}}:
            return text_part(text)
        case {"reasoningContent": reasoning}:
            return _thinking(reasoning)
        case {"image": image}:
            return {"type": "image", "source": _binary_source("image", image)}
        case {"document": document}:
            return _document(document)
    return to_part(block, {}, "Anthropic")


def wire_block_or_note(block: Block) -> Json | None:
    """Give a note in place of a block that Anthropic has no form for, where `wire_block` raises."""
    try:
        return wire_block(block)
    except TypeError as error:
        logger.warning("a note was sent in place of a block: %s", error)
        return text_part(f"[Left out: {next(iter(block), 'empty')} content that this model cannot read.]")


def is_server_summary(block: Block) -> bool:
    return "summary" in block and block["summary"].get("provider") == PROVIDER


def compaction(summary: Block) -> Json:
    signed = {"signature": summary["signature"]} if summary.get("signature") else {}
    return {"type": "compaction", "content": summary["text"], **signed}


def _tool_result(result: Block) -> Json:
    return {
        "type": "tool_result",
        "tool_use_id": result["toolUseId"],
        "is_error": result.get("status") == "error",
        "content": [item for item in map(wire_block_or_note, result["content"]) if item],
    }


def _thinking(reasoning: Block) -> Json | None:
    thought = reasoning.get("reasoningText") or {}
    if thought.get("signature"):
        return {"type": "thinking", "thinking": thought.get("text", ""), "signature": thought["signature"]}
    if reasoning.get("redactedContent"):
        return {"type": "redacted_thinking", "data": base64.b64encode(reasoning["redactedContent"]).decode()}
    return None


def _document(document: Block) -> Json:
    source = _text_source(document) if document["format"] in _TEXT_FORMATS else _binary_source("document", document)
    return {"type": "document", "source": source, **({"title": document["name"]} if "name" in document else {})}


def _text_source(document: Block) -> Json:
    try:
        return {"type": "text", "media_type": "text/plain", "data": document["source"]["bytes"].decode()}
    except UnicodeDecodeError as error:
        raise _refused("document", document, "document is not valid utf-8 text. Encode it as UTF-8.") from error


def _binary_source(kind: str, media: Block) -> Json:
    media_type = MIME_TYPES[kind].get(media["format"])
    if media_type not in READABLE_MIME_TYPES:
        readable = ", ".join(name for name, label in MIME_TYPES[kind].items() if label in READABLE_MIME_TYPES)
        raise _refused(kind, media, f"unsupported format. Anthropic reads {readable}.")
    return {"type": "base64", "media_type": media_type, "data": encoded(media)}


def _refused(kind: str, media: Block, reason: str) -> TypeError:
    return TypeError(f"content_type=<{kind}>, format=<{media['format']}> | {reason}")
