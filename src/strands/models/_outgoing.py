"""Turns stored messages into what a model is sent. Nothing here changes its argument.

There are two steps, both for one message at a time so that the loop can keep their results. `outgoing_message` is
the same for every model. `adapt_message` depends on the model, and most messages do not need it.
"""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..types._mime import MIME_TYPES
from ..types.content import Message, Messages

if TYPE_CHECKING:
    from ._model_info import ModelInfo
    from .model import Model

BLANK_TEXT = "[blank text]"
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_MEDIA = ("image", "document", "video", "audio")
_SPECIAL = frozenset({*_MEDIA, "summary", "injected", "offloaded"})


def outgoing_message(message: Message) -> Message:
    """Keep the role and the content, and mend what a model may write but providers refuse to read back.

    The result shares the message's `content` list when that needs no mending.
    """
    role, content = message["role"], message["content"]
    if role == "assistant" and (not content or any(map(_is_flawed, content))):
        content = _mended(content)
    return {"role": role, "content": content}


def without_blank_text(content: list[Any]) -> list[Any]:
    """Drop an answer's blank text if it has tool calls, and otherwise fill it, so that it is never empty."""
    if any("toolUse" in block for block in content):
        return [block for block in content if not _is_blank(block)]
    return [{**block, "text": BLANK_TEXT} if _is_blank(block) else block for block in content] or [{"text": BLANK_TEXT}]


def needs_adapting(message: Message) -> bool:
    """Tell whether `adapt_message` could change the message for any model."""
    return any(map(_depends_on_model, message["content"]))


def adapt_message(message: Message, info: "ModelInfo", *, latest: bool = False) -> Message:
    """Rewrite the blocks that this model cannot take. `latest` marks the user's last message."""
    content: list[Any] = []
    for position, block in enumerate(message["content"]):
        if "injected" not in block or info.capabilities.temporary_messages is True:
            content.extend(_adapted(block, info))
        elif latest:
            text = block["injected"]["text"]
            # Some providers run neighbouring blocks together.
            content.append({"text": text if position == 0 or text.startswith("\n") else "\n\n" + text})
    if not content and message["role"] == "assistant":
        content.append({"text": BLANK_TEXT})
    return {**message, "content": content}


def trailing_injected(message: Message, info: "ModelInfo") -> int:
    """Count the blocks of the user's last message, from its first injected one, that will be gone next call."""
    if info.capabilities.temporary_messages is True:
        return 0
    content = message["content"]
    return next((len(content) - position for position, block in enumerate(content) if "injected" in block), 0)


def adapt_messages(messages: Messages, model: "Model") -> tuple[Messages, int]:
    """Adapt a whole history, and give the `dynamic_trailing_blocks` that go with it."""
    positions = [position for position, message in enumerate(messages) if needs_adapting(message)]
    if not positions:
        return messages, 0
    info, latest, adapted = model.model_info, latest_user_index(messages), list(messages)
    for position in positions:
        adapted[position] = adapt_message(messages[position], info, latest=position == latest)
    return adapted, trailing_injected(messages[latest], info) if latest in positions else 0


def latest_user_index(messages: Messages) -> int:
    """Find the user's last message; -1 if there is none."""
    return next((index for index in reversed(range(len(messages))) if messages[index]["role"] == "user"), -1)


def _is_blank(block: Mapping[str, Any]) -> bool:
    return "text" in block and (not block["text"] or block["text"].isspace())


def _is_misnamed(block: Mapping[str, Any]) -> bool:
    return "toolUse" in block and not _TOOL_NAME.fullmatch(block["toolUse"].get("name") or "")


def _is_flawed(block: Mapping[str, Any]) -> bool:
    return _is_blank(block) or _is_misnamed(block)


def _mended(content: list[Any]) -> list[Any]:
    return [
        {**block, "toolUse": {**block["toolUse"], "name": "INVALID_TOOL_NAME"}} if _is_misnamed(block) else block
        for block in without_blank_text(content)
    ]


def _depends_on_model(block: Mapping[str, Any]) -> bool:
    if not _SPECIAL.isdisjoint(block):
        return True
    if "toolResult" in block:
        return any(map(_depends_on_model, block["toolResult"].get("content") or ()))
    return "reasoningContent" in block and "providerData" in block["reasoningContent"]


def _adapted(block: Any, info: "ModelInfo") -> list[Any]:
    """Give what stands for a block, or for an item of a tool result: one block, or none."""
    if not _depends_on_model(block):
        return [block]
    block = {kind: body for kind, body in block.items() if kind != "offloaded"}
    if "toolResult" in block:
        items = [new for item in block["toolResult"].get("content") or () for new in _adapted(item, info)]
        return [{**block, "toolResult": {**block["toolResult"], "content": items}}]
    if "summary" in block and info.capabilities.server_side_summary is not True:
        return [{"text": block["summary"]["text"]}]
    if "reasoningContent" in block:
        return _portable_reasoning(block, info)
    return [_media_note(block, info) or block] if block else []


def _portable_reasoning(block: Any, info: "ModelInfo") -> list[Any]:
    """Another provider would refuse the signature and cannot decrypt anything, so it gets only the words."""
    reasoning = block["reasoningContent"]
    origin = reasoning.get("providerData")
    if not origin or origin["provider"] == info.capabilities.reasoning_provider:
        return [block]
    words = reasoning.get("reasoningText", {}).get("text")
    return [{"reasoningContent": {"reasoningText": {"text": words}}}] if words else []


def _media_note(block: Any, info: "ModelInfo") -> dict[str, str] | None:
    """Say what was left out, for media that the model is known to refuse."""
    for kind in block.keys() & _MEDIA:
        media_format = str(block[kind].get("format", "")).lower()
        mime_type = MIME_TYPES[kind].get(media_format) if kind in MIME_TYPES else f"{kind}/{media_format}"
        if mime_type and not info.accepts(mime_type):
            label = f'{kind} "{block[kind]["name"]}"' if block[kind].get("name") else kind
            return {"text": f"[{label} omitted: this model can't read {mime_type}]"}
    return None
