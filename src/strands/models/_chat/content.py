"""Content blocks as the parts of a Chat Completions message."""

import base64
import json
import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ...types._mime import MIME_TYPES, mime_type
from .._blocks import is_given_by_location, search_result_text

logger = logging.getLogger(__name__)

Json = dict[str, Any]
Block = Mapping[str, Any]
Converters = Mapping[str, Callable[[Any], Json]]

_EXTENSIONS = {*MIME_TYPES["document"], "json", "xml", "pptx"}
FAILED_IN_SILENCE = "[The tool failed, and gave no message.]"

# `json.dumps` would build an encoder for each call in the history, in each request.
dump = json.JSONEncoder(ensure_ascii=False).encode


def encoded(media: Block) -> str:
    return base64.b64encode(media["source"]["bytes"]).decode()


def data_url(kind: str, media: Block) -> str:
    return f"data:{mime_type(kind, media.get('format', ''))};base64,{encoded(media)}"


def file_name(document: Block) -> str:
    """Servers tell a file's type by its extension."""
    name: str = document.get("name", "document")
    _, dot, extension = name.rpartition(".")
    if "format" not in document or (dot and extension.lower() in _EXTENSIONS):
        return name
    return f"{name}.{document['format']}"


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def image_part(image: Block) -> Json:
    fields = {"detail": image.get("detail") or "auto", "format": mime_type("image", image["format"])}
    return {"type": "image_url", "image_url": {"url": data_url("image", image), **fields}}


def bare_image_part(image: Block) -> Json:
    return {"type": "image_url", "image_url": {"url": data_url("image", image)}}


def file_part(document: Block) -> Json:
    return {"type": "file", "file": {"filename": file_name(document), "file_data": data_url("document", document)}}


def video_part(video: Block) -> Json:
    """Text in place of bytes is a URL already."""
    source = video["source"]["bytes"]
    url = source if isinstance(source, str) else data_url("video", video)
    return {"type": "video_url", "video_url": {"detail": "auto", "url": url}}


def thinking_part(reasoning: Block) -> Json:
    thought = reasoning.get("reasoningText", {})
    return {"type": "thinking", "thinking": thought.get("text", ""), "signature": thought.get("signature", "")}


def text_of(block: Block) -> str | None:
    """Give the text of a block that holds nothing else, or None."""
    if "text" in block:
        return str(block["text"])
    if "json" in block:
        return dump(block["json"])
    if "citationsContent" in block:
        return "".join(piece.get("text", "") for piece in block["citationsContent"].get("content", ()))
    if "searchResult" in block:
        return search_result_text(block["searchResult"])
    return None


def to_part(block: Block, converters: Converters, provider: str) -> Json:
    """Convert a block with the converter for its kind. Text needs none."""
    if (text := text_of(block)) is not None:
        return converters.get("text", text_part)(text)
    for kind, value in block.items():
        if kind in converters:
            return converters[kind](value)
    kind = next(iter(block), "empty")
    raise TypeError(f"content_type=<{kind}> | unsupported type: {provider} cannot take it, so send it as text instead")


def is_remote(block: Block, provider: str) -> bool:
    """Tell whether a block points at stored media, which these servers cannot fetch, and log that it is left out."""
    if remote := is_given_by_location(block):
        logger.warning("Location sources are not supported by %s: a block was left out. Pass its bytes.", provider)
    return remote


def result_parts(tool_result: Block, convert: Callable[[Any], Json], provider: str) -> Iterator[Json]:
    """Convert what a tool returned. It is in the history by now, so an error here would fail every later call."""
    for block in content_of(tool_result):
        if is_remote(block, provider):
            continue
        try:
            yield convert({"text": dump(block["json"])} if "json" in block else block)
        except TypeError:
            if "json" in block:
                raise
            kind = next(iter(block), "empty")
            logger.warning("%s cannot take the %s content of a tool result: a note was sent instead.", provider, kind)
            yield convert({"text": f"[The tool also gave {kind} content, which cannot be shown here.]"})


def content_of(tool_result: Block) -> list[Block]:
    """Give what a tool returned. These APIs have no status, so a failure with no words would pass for a success."""
    content: list[Block] = tool_result["content"]
    if tool_result.get("status") == "error" and all("text" in block and not block["text"].strip() for block in content):
        return [{"text": FAILED_IN_SILENCE}]
    return content


def part_or_note(block: Block, convert: Callable[[Any], Json], provider: str, is_latest: bool) -> Json:
    """Convert a block of a message. One that cannot be sent fails its own turn, and is a note in all later ones."""
    try:
        return convert(block)
    except TypeError:
        if is_latest:
            raise
    kind = next(iter(block), "empty")
    logger.warning("%s cannot take the %s content of an earlier message: a note was sent instead.", provider, kind)
    return convert({"text": f"[Here was {kind} content, which cannot be shown.]"})


def flatten(parts: list[Json], separator: str) -> str | list[Json]:
    """Make one string of parts that are all text, and leave any other list as it is."""
    texts = [part["text"] for part in parts if "text" in part]
    return separator.join(texts) if len(texts) == len(parts) else parts
