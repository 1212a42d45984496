"""What the client says in the Realtime protocol."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ....types.content import Message, Messages
from ....types.tools import ToolSpec

DEFAULT_SAMPLE_RATE = 24000

Json = dict[str, Any]


def session_settings(
    voice: str, transcriber: str | None, params: Json, system_prompt: str | None = None, tools: Iterable[ToolSpec] = ()
) -> Json:
    """Build the body of a `session.update`, with `params` merged over it at every depth."""
    pcm = {"type": "audio/pcm", "rate": DEFAULT_SAMPLE_RATE}
    heard: Json = {"format": pcm, "turn_detection": {"type": "server_vad"}}
    if transcriber:
        heard["transcription"] = {"model": transcriber}
    session: Json = {
        "type": "realtime",
        "output_modalities": ["audio"],
        "audio": {"input": heard, "output": {"format": pcm, "voice": voice}},
    }
    if system_prompt:
        session["instructions"] = system_prompt
    if functions := [_function(spec) for spec in tools]:
        session["tools"] = functions
    session.update(_merged(session, params))
    if any(session["audio"][way]["format"] != pcm for way in ("input", "output")):
        raise ValueError(f"Audio has to be audio/pcm at {DEFAULT_SAMPLE_RATE} Hz; leave the formats out of params")
    return session


def require_turn_detection(session: Json) -> None:
    """Refuse settings under which speech would never be answered, or never cut a response short."""
    detection = session["audio"]["input"]["turn_detection"]
    if not detection or False in (detection.get("create_response"), detection.get("interrupt_response")):
        raise ValueError("The server has to take turns: keep turn_detection, create_response and interrupt_response on")


def items_of(role: str, blocks: Iterable[Mapping[str, Any]]) -> Iterator[Json]:
    """Turn content blocks into conversation items. Reasoning and other kinds have no form there."""
    parts: list[Json] = []
    calls: list[Json] = []
    for block in blocks:
        if block.get("text"):
            parts.append({"type": "input_text" if role == "user" else "output_text", "text": block["text"]})
        elif "image" in block and role == "user":
            parts.append({"type": "input_image", "image_url": _data_url(block["image"])})
        elif use := block.get("toolUse"):
            call = {"call_id": use["toolUseId"], "name": use["name"], "arguments": json.dumps(use["input"])}
            calls.append({"type": "function_call", **call})
        elif result := block.get("toolResult"):
            yield call_output(result["toolUseId"], result["content"])
    if parts:
        yield {"type": "message", "role": role, "content": parts}
    yield from calls


def history_items(messages: Messages) -> Iterator[Json]:
    """Retell a history. A finished tool call stands in it twice, and only the entry with its result is sent."""
    told: list[Message] = []
    finished: list[list[str]] = []
    skip = False
    for message in reversed(messages):
        if skip:
            skip = False
            continue
        kind = message.get("metadata", {}).get("custom", {}).get("bidi", {}).get("kind")
        ids = [block["toolResult"]["toolUseId"] for block in message["content"] if "toolResult" in block]
        if kind == "tool_dispatch" and ids in finished:
            finished.remove(ids)
            skip = True  # The message before holds the calls.
            continue
        if kind == "tool_result":
            finished.append(ids)
        told.append(message)
    for message in reversed(told):
        # An image that cannot be sent must not bar every later connection.
        blocks = (block for block in message["content"] if "image" not in block or "bytes" in block["image"]["source"])
        yield from items_of(message["role"], blocks)


def call_output(call_id: str, content: Iterable[Mapping[str, Any]]) -> Json:
    """Build a tool's result, which can only be text."""
    shown = [
        block
        if "text" in block or "json" in block
        else {"text": f"({'/'.join(block)} left out: only text gets through)"}
        for block in content
    ]
    return {"type": "function_call_output", "call_id": call_id, "output": json.dumps(shown, default=str)}


def encoded(media: Mapping[str, Any]) -> str:
    """Give the bytes of an image or of audio in base64."""
    if "bytes" not in media["source"]:
        raise ValueError("OpenAI Realtime cannot fetch media; pass source={'bytes': ...}")
    return base64.b64encode(media["source"]["bytes"]).decode()


def _data_url(image: Mapping[str, Any]) -> str:
    return f"data:image/{image['format']};base64,{encoded(image)}"


def _function(spec: ToolSpec) -> Json:
    schema = spec["inputSchema"].get("json", spec["inputSchema"])
    parameters = json.loads(schema) if isinstance(schema, str) else schema
    return {"type": "function", "name": spec["name"], "description": spec["description"], "parameters": parameters}


def _merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: _merged(base.get(key), value) for key, value in over.items()}
