"""What the client says in the Realtime protocol."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ....types.content import Messages
from ....types.tools import ToolSpec
from .._content import Json, data_url, input_schema, merged, text_only
from .._replay import without_repeated_calls

DEFAULT_SAMPLE_RATE = 24000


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
    if functions := [function_tool(spec) for spec in tools]:
        session["tools"] = functions
    session.update(merged(session, params))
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
            url = data_url(f"image/{block['image']['format']}", block["image"]["source"])
            parts.append({"type": "input_image", "image_url": url})
        elif use := block.get("toolUse"):
            call = {"call_id": use["toolUseId"], "name": use["name"], "arguments": json.dumps(use["input"])}
            calls.append({"type": "function_call", **call})
        elif result := block.get("toolResult"):
            yield call_output(result["toolUseId"], result["content"])
    if parts:
        yield {"type": "message", "role": role, "content": parts}
    yield from calls


def history_items(messages: Messages) -> Iterator[Json]:
    """Turn a history into conversation items."""
    for message in without_repeated_calls(messages):
        # An image that cannot be sent must not bar every later connection.
        blocks = (block for block in message["content"] if "image" not in block or "bytes" in block["image"]["source"])
        yield from items_of(message["role"], blocks)


def call_output(call_id: str, content: Iterable[Mapping[str, Any]]) -> Json:
    """Build a tool's result, which can only be text."""
    return {"type": "function_call_output", "call_id": call_id, "output": json.dumps(text_only(content), default=str)}


def function_tool(spec: ToolSpec) -> Json:
    parameters = input_schema(spec)
    return {"type": "function", "name": spec["name"], "description": spec["description"], "parameters": parameters}
