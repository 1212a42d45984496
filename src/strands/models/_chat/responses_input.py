"""Builds the `input` items of a request to the Responses API."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from ..._base.codec import copy_tree
from ...types.content import Messages
from .content import (
    Block,
    Json,
    data_url,
    dump,
    file_name,
    flatten,
    is_remote,
    part_or_note,
    result_parts,
    text_of,
    to_part,
)
from .refusals import stand_in_id

logger = logging.getLogger(__name__)

REASONING_PROVIDER = "openai_responses"
REPLAYED_FIELDS = ("id", "summary", "content", "encrypted_content")
MAX_MEDIA_BYTES = 20 * 2**20
_MAX_ID_LENGTH = 64
_LABEL = "OpenAI Responses"


class _TooLarge(ValueError):
    pass


@dataclass(frozen=True)
class Breakpoints:
    """Asks for a cache breakpoint in each user message, ahead of the `trailing` blocks that end the last one."""

    marker: Json
    trailing: int


def input_items(messages: Messages, replay_for: str | None, breakpoints: Breakpoints | None) -> list[Json]:
    """Write a conversation. Reasoning is sent back only if the model `replay_for` wrote it."""
    items: list[Json] = []
    for position, message in enumerate(messages, 1):
        if message["role"] == "assistant":
            items += _assistant_items(message["content"], replay_for)
        else:
            is_latest = position == len(messages)
            trailing = breakpoints.trailing if breakpoints and is_latest else 0
            items += _user_items(message, breakpoints.marker if breakpoints else None, trailing, is_latest)
    return items


def with_short_call_ids(items: list[Json]) -> list[Json]:
    """Replace the ids, from other providers, that are too long for this API."""
    return [
        {**item, "call_id": stand_in_id(item["call_id"])} if len(item.get("call_id", "")) > _MAX_ID_LENGTH else item
        for item in items
    ]


def input_text(text: str) -> Json:
    return {"type": "input_text", "text": text}


def _user_items(message: Block, marker: Json | None, trailing: int, is_latest: bool) -> list[Json]:
    outputs: list[Json] = []
    parts: list[Json] = []
    lasting_end: list[Json] = []
    for position, block in enumerate(message["content"]):
        if "toolResult" in block:
            outputs.append(_output(block["toolResult"], as_parts=marker is not None))
            end = parts or outputs[-1]["output"]  # The message's own parts will stand behind all outputs.
        elif _is_content(block):
            parts.append(part_or_note(block, _part if is_latest else _part_or_size_note, _LABEL, is_latest))
            end = parts
        else:
            continue
        if marker and end and position < len(message["content"]) - trailing:
            lasting_end = end[-1:]
    for part in lasting_end:
        part["prompt_cache_breakpoint"] = dict(marker or {})
    return [*outputs, {"role": message["role"], "content": parts}] if parts else outputs


def _assistant_items(blocks: Iterable[Block], replay_for: str | None) -> list[Json]:
    thoughts: list[Json] = []
    texts: list[str] = []
    calls: list[Json] = []
    for block in blocks:
        if "toolUse" in block:
            calls.append(_call(block["toolUse"]))
        elif "reasoningContent" in block:
            thoughts += _replayed(block["reasoningContent"].get("providerData") or {}, replay_for)
        elif (text := text_of(block)) is not None:
            texts.append(text)
        elif _is_content(block):
            logger.warning(
                "%s takes only text from the assistant: left out its %s block.", _LABEL, next(iter(block), "")
            )
    said = [{"role": "assistant", "content": "\n".join(texts)}] if any(texts) else []
    # The API refuses reasoning that nothing follows.
    return [*thoughts, *said, *calls] if said or calls else []


def _replayed(origin: Block, model_id: str | None) -> list[Json]:
    if model_id is None or (origin.get("provider"), origin.get("modelId")) != (REASONING_PROVIDER, model_id):
        return []
    kept = {name: copy_tree(value) for name, value in origin["data"].items() if name in REPLAYED_FIELDS}
    return [{"type": "reasoning", "summary": [], **kept}]


def _call(tool_use: Block) -> Json:
    arguments = dump(tool_use["input"])
    return {"type": "function_call", "call_id": tool_use["toolUseId"], "name": tool_use["name"], "arguments": arguments}


def _output(tool_result: Block, as_parts: bool) -> Json:
    """Only a part can carry a breakpoint. Outputs without one get the same form, so that the prefix stays equal."""
    output = flatten(list(result_parts(tool_result, _part_or_size_note, _LABEL)), "\n")
    if as_parts and output and isinstance(output, str):
        output = [input_text(output)]
    return {"type": "function_call_output", "call_id": tool_result["toolUseId"], "output": output}


def _is_content(block: Block) -> bool:
    return "cachePoint" not in block and "reasoningContent" not in block and not is_remote(block, _LABEL)


def _part(block: Block) -> Json:
    return to_part(block, {"text": input_text, "image": _image, "document": _file}, _LABEL)


def _part_or_size_note(block: Block) -> Json:
    """Convert a block that the user can no longer shrink, so that it does not fail every later turn."""
    try:
        return _part(block)
    except _TooLarge as error:
        logger.warning("A note was sent in place of a block: %s", error)
        return input_text(f"[Here was {next(iter(block))} content, which is too large to be shown.]")


def _image(image: Block) -> Json:
    detail = {"detail": image["detail"]} if image.get("detail") else {}
    return {"type": "input_image", "image_url": _inline("image", image), **detail}


def _file(document: Block) -> Json:
    return {"type": "input_file", "filename": file_name(document), "file_data": _inline("document", document)}


def _inline(kind: str, media: Block) -> str:
    if (size := len(media["source"]["bytes"])) > MAX_MEDIA_BYTES:
        raise _TooLarge(f"This {kind} has {size} bytes, and {_LABEL} takes {MAX_MEDIA_BYTES} at most. Shrink it.")
    return data_url(kind, media)
