"""Content blocks as A2A parts, and back."""

import base64
import json
import logging
from collections.abc import Iterable
from typing import Any

from a2a.types import DataPart, FilePart, FileWithBytes, FileWithUri, Part, TextPart

from ...types._mime import MIME_TYPES, mime_type
from ...types.content import ContentBlock

logger = logging.getLogger(__name__)

_AUDIO_TYPES = {
    **{name: f"audio/{name}" for name in ("aac", "flac", "m4a", "mp4", "ogg", "opus", "pcm", "wav", "webm", "x-aac")},
    "mp3": "audio/mpeg",
    "mkv": "audio/x-matroska",
}
# Where two formats share a type, the later one is what it is read as.
_FORMATS = {
    **{mime: name for table in (*MIME_TYPES.values(), _AUDIO_TYPES) for name, mime in table.items()},
    **{f"audio/{alias}": "wav" for alias in ("x-wav", "wave", "vnd.wave")},
    **{f"audio/{alias}": alias.removeprefix("x-") for alias in ("mp3", "x-flac", "x-m4a")},
    "image/jpg": "jpeg",
    "video/mpeg": "mpeg",
    "application/json": "json",
    "application/xml": "xml",
}


def text_part(text: str) -> Part:
    return Part(TextPart(text=text))


def texts_in(parts: Iterable[Part]) -> list[str]:
    return [part.root.text for part in parts if isinstance(part.root, TextPart)]


def parts_for(prompt: Any) -> list[Part]:
    """Give what is sent for text, content blocks or, of a list of messages, the last one from the user."""
    if isinstance(prompt, str):
        return [text_part(prompt)]
    if not (isinstance(prompt, list) and prompt and all(isinstance(item, dict) for item in prompt)):
        raise ValueError(f"Unsupported input type: {type(prompt)}. Pass text, content blocks or messages.")
    if "role" in prompt[0]:
        prompt = next((message["content"] for message in reversed(prompt) if message["role"] == "user"), [])
    parts = [part for block in prompt if (part := _part_for(block)) is not None]
    if not parts:
        raise ValueError("The prompt holds nothing that A2A can carry. Give it text, or media from the user.")
    return parts


def blocks_from(parts: Iterable[Part]) -> list[ContentBlock]:
    """Give the prompt for an incoming message.

    Raises:
        ValueError: A file is not valid base64.
    """
    return [_block_from(part.root) for part in parts]


def _part_for(block: dict[str, Any]) -> Part | None:
    if "text" in block:
        return text_part(block["text"])
    for kind in block.keys() & {"image", "video", "document", "audio"}:
        media = block[kind]
        source, name = media["source"], media.get("name")
        mime = (kind == "audio" and _AUDIO_TYPES.get(media["format"])) or mime_type(kind, media["format"])
        if "bytes" in source:
            encoded = base64.b64encode(source["bytes"]).decode()
            return Part(FilePart(file=FileWithBytes(bytes=encoded, mime_type=mime, name=name)))
        if (uri := source.get("location", {}).get("uri", "")).startswith(("http://", "https://")):
            return Part(FilePart(file=FileWithUri(uri=uri, mime_type=mime, name=name)))
    if "cachePoint" not in block:
        logger.warning("A block of kind %s cannot be sent over A2A, and is left out", list(block))
    return None


def _block_from(part: TextPart | FilePart | DataPart) -> Any:
    if isinstance(part, TextPart):
        return {"text": part.text}
    if isinstance(part, DataPart):
        return {"text": "[Structured Data]\n" + json.dumps(part.data, indent=2)}
    file = part.file
    name = (file.name or "FileNameNotProvided").rsplit(".", 1)[0]
    if isinstance(file, FileWithUri):  # Never fetched: the address is the client's to choose.
        return {"text": f"[File: {name} ({file.mime_type})] - Referenced file at: {file.uri}"}
    try:
        source = {"bytes": base64.b64decode("".join(file.bytes.split()), validate=True)}
    except ValueError:
        raise ValueError(f"The bytes of the file {name!r} are not valid base64.") from None
    mime = (file.mime_type or "").split(";")[0].strip().lower()
    kind, _, subtype = mime.partition("/")
    if kind in ("image", "video") or (kind == "audio" and mime in _FORMATS):
        return {kind: {"format": _FORMATS.get(mime, subtype), "source": source}}
    return {"document": {"format": _FORMATS.get(mime, "txt"), "name": name, "source": source}}
