"""Mends single blocks: blank text, empty and failed results, media, and the names of documents."""

import logging
import re
import unicodedata

from .._outgoing import BLANK_TEXT
from .rules import Block, Rules, WireMessage

logger = logging.getLogger(__name__)

_NO_OUTPUT = "[The tool gave no output.]"
FAILED = "[The tool failed.]"
_ATTACHED = "[A document is attached.]"

_MEDIA = ("image", "document", "video", "audio")
# How the files of each image format begin. The services check the declared format against the bytes.
_IMAGE_STARTS = {"png": b"\x89PNG\r\n\x1a\n", "jpeg": b"\xff\xd8\xff", "gif": b"GIF8", "webp": b"RIFF"}
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_()\[\]-]+")
_NAME_LENGTH = 200


def mend_blocks(messages: list[WireMessage], rules: Rules) -> list[WireMessage]:
    mender = _Mender(rules)
    return [message if _is_ordinary(message["content"]) else mender.message(message) for message in messages]


def _is_ordinary(blocks: list[Block]) -> bool:
    """Pass quickly over the usual message, which has only text, calls and results of text."""
    for block in blocks:
        if "text" in block:
            if _is_blank(block["text"]):
                return False
        elif "toolResult" in block:
            items = block["toolResult"].get("content")
            if not items or not _is_ordinary(items):
                return False
        elif "toolUse" not in block and "json" not in block:
            return False
    return True


def _is_blank(text: str | None) -> bool:
    return not text or (isinstance(text, str) and text.isspace())


class _Mender:
    """Goes through the messages of one request in order, so that a document keeps its name from turn to turn."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._names: set[str] = set()

    def message(self, message: WireMessage) -> WireMessage:
        is_answer = message["role"] == "assistant"
        content = self._blocks(message["content"], is_answer)
        if not any(_is_content(block) for block in content):
            if any("text" in block for block in message["content"]):
                content.insert(0, {"text": BLANK_TEXT})
        elif "text" in message["content"][0] and "cachePoint" in content[0]:
            content.insert(0, {"text": BLANK_TEXT})  # A point needs something ahead of it.
        if is_answer and self._rules.claude and _ends_in_thinking(content):
            content.append({"text": BLANK_TEXT})
        if self._rules.named_documents and not any("text" in block or "guardContent" in block for block in content):
            first_document = next((index for index, block in enumerate(content) if "document" in block), None)
            if first_document is not None:
                content.insert(first_document, {"text": _ATTACHED})
        return {**message, "content": content}

    def _blocks(self, blocks: list[Block], is_answer: bool) -> list[Block]:
        mended = []
        for block in blocks:
            if "text" in block and _is_blank(block["text"]):
                continue
            if "toolResult" in block:
                mended.append({**block, "toolResult": self._result(block["toolResult"])})
            elif kind := next((kind for kind in _MEDIA if kind in block), None):
                mended.append(self._media(kind, block, is_answer))
            else:
                mended.append(block)
        return mended

    def _result(self, result: Block) -> Block:
        items = self._blocks(result.get("content") or [], is_answer=False)
        failed = result.get("status") == "error"
        if not items:
            return {**result, "content": [{"text": FAILED if failed else _NO_OUTPUT}]}
        if failed and self._rules.claude and not all("text" in item or "json" in item for item in items):
            # Words take the place of the status, so that the model still sees a screenshot of the failure.
            without_status = {name: value for name, value in result.items() if name != "status"}
            return {**without_status, "content": [{"text": FAILED}, *items]}
        return {**result, "content": items}

    def _media(self, kind: str, block: Block, is_answer: bool) -> Block:
        media = block[kind]
        source = media.get("source", {})
        if "location" in source:
            return block  # Only Anthropic gets this form, and it leaves out whatever is given by location.
        data = source.get("bytes")
        if data == b"":
            return _note(kind, media, "it is empty")
        if is_answer and kind in self._rules.user_only:
            return _note(kind, media, "an answer cannot hold one")
        if kind == "image" and isinstance(data, bytes):
            for image_format, start in _IMAGE_STARTS.items():
                if data.startswith(start):
                    return {**block, kind: {**media, "format": image_format}}
        if kind == "document" and self._rules.named_documents:
            return {**block, kind: {**media, "name": self._new_name(media.get("name") or "")}}
        return block

    def _new_name(self, wanted: str) -> str:
        """Converse takes letters, digits, hyphens, brackets and single spaces, and no name twice."""
        letters = "".join(char for char in unicodedata.normalize("NFKD", wanted) if not unicodedata.combining(char))
        stem = _NOT_IN_A_NAME.sub(" ", letters)[:_NAME_LENGTH].strip() or "document"
        name = stem
        copies = 1
        while name in self._names:
            copies += 1
            suffix = f" ({copies})"
            name = stem[: _NAME_LENGTH - len(suffix)].rstrip() + suffix
        self._names.add(name)
        return name


def _is_content(block: Block) -> bool:
    return "cachePoint" not in block and "injected" not in block


def _ends_in_thinking(content: list[Block]) -> bool:
    """Unsigned reasoning does not count, because it is never sent to Claude."""
    if not content or any("toolUse" in block for block in content):
        return False
    reasoning = content[-1].get("reasoningContent", {})
    return bool(reasoning.get("redactedContent") or reasoning.get("reasoningText", {}).get("signature"))


def _note(kind: str, media: Block, reason: str) -> Block:
    label = f'{kind} "{media["name"]}"' if media.get("name") else kind
    logger.warning("a note was sent in place of the %s: %s", label, reason)
    return {"text": f"[{label} omitted: {reason}]"}
