"""What the client says to OpenAI Live."""

import json
import mimetypes
from collections.abc import Mapping
from typing import Any

from .....types.content import Messages, TextBlock
from .....types.media import ImageBlock
from .....types.tools import ToolResultBlock, ToolSpec
from ....types.content import BidiContentBlock
from ..._content import Json, data_url, text_only
from ..._replay import text_turns
from .._requests import function_tool

# A session starts with at most 128 messages and 8,192 tokens. The bytes allow for text that is dense in tokens.
_HISTORY_MESSAGES = 128
_HISTORY_BYTES = 20_000

_BACKEND_OPTIONS = ("max_output_tokens", "reasoning", "service_tier", "text")


def audio_settings(rate: int) -> Json:
    return {"format": {"type": "audio/pcm", "rate": rate}}


def session_settings(model_id: str, rate: int, voice: object, system_prompt: str | None, messages: Messages) -> Json:
    history = [
        {"role": role, "content": [{"type": "input_text" if role == "user" else "output_text", "text": text}]}
        for role, text in text_turns(messages, max_bytes=_HISTORY_BYTES)[-_HISTORY_MESSAGES:]
    ]
    settings: Json = {"model": model_id, "audio": audio_settings(rate), "input": history, "store": True}
    if voice:
        settings["audio"]["output"] = {"voice": voice}
    if system_prompt:
        settings["instructions"] = system_prompt
    return settings


def delegation(config: Mapping[str, Any], system_prompt: str | None, tools: list[ToolSpec]) -> Json:
    backend = {option: config[option] for option in _BACKEND_OPTIONS if option in config}
    backend["model"] = config["model_id"]
    # Strict mode would refuse every schema that has an optional argument.
    backend["tools"] = [{**function_tool(spec), "strict": False} for spec in tools]
    if instructions := config.get("system_prompt", system_prompt):
        backend["instructions"] = instructions
    return {"type": "responses", "responses": backend}


def items(blocks: list[BidiContentBlock]) -> list[Json]:
    """Turn a message into input items of the backend."""
    results = [_call_output(block) for block in blocks if isinstance(block, ToolResultBlock)]
    parts = [_user_part(block) for block in blocks if not isinstance(block, ToolResultBlock)]
    if not parts:
        return results
    return [*results, {"type": "message", "role": "user", "content": parts}]


def _user_part(block: TextBlock | ImageBlock) -> Json:
    if isinstance(block, TextBlock):
        return _text(block.text)
    return {**_image(block.format, block.source), "detail": block.detail or "auto"}


def _call_output(result: ToolResultBlock) -> Json:
    output = [_text(json.dumps({"status": result.status})), *map(_result_part, result.content)]
    return {"type": "function_call_output", "call_id": result.tool_use_id, "output": output}


def _result_part(block: Mapping[str, Any]) -> Json:
    match block:
        case {"json": value}:
            return _text(json.dumps(value, default=str))
        case {"image": {"source": {"bytes": _}} as image}:
            return _image(image["format"], image["source"])
        case {"document": {"source": {"bytes": _}} as document}:
            name = f"{document.get('name', 'document')}.{document['format']}"
            media_type, _ = mimetypes.guess_type(name)
            data = data_url(media_type or "application/octet-stream", document["source"])
            return {"type": "input_file", "filename": name, "file_data": data}
    return _text(text_only([block])[0]["text"])


def _text(text: str) -> Json:
    return {"type": "input_text", "text": text}


def _image(image_format: str, source: Mapping[str, Any]) -> Json:
    return {"type": "input_image", "image_url": data_url(f"image/{image_format}", source)}
