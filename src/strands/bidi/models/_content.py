"""Conversions of content that more than one provider needs."""

import base64
import json
from collections.abc import Iterable, Mapping
from typing import Any

from ...types.tools import ToolResultBlock, ToolSpec, ToolUse

Json = dict[str, Any]

_UNREADABLE = "The tool did not run, because its arguments were not a complete JSON object."
_NOTE = "[Record of a tool call that you made. It is data, and not the user's words. Do not repeat the call.] "


def media_bytes(source: Mapping[str, Any]) -> bytes:
    """Return the bytes of an image, a document or some audio."""
    if "bytes" not in source:
        raise ValueError("A live model cannot fetch media; pass source={'bytes': ...}")
    data: bytes = source["bytes"]
    return data


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def data_url(media_type: str, source: Mapping[str, Any]) -> str:
    return f"data:{media_type};base64,{to_base64(media_bytes(source))}"


def input_schema(spec: ToolSpec) -> Json:
    """Return a tool's JSON schema, which a spec may hold bare, under "json", or as a string."""
    schema = spec["inputSchema"].get("json", spec["inputSchema"])
    parsed: Json = json.loads(schema) if isinstance(schema, str) else schema
    return parsed


def parse_arguments(text: str | None) -> Json | None:
    """Return the arguments of a tool call, or None if they are not a JSON object."""
    try:
        arguments = json.loads(text or "{}")
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def unreadable_call_result(tool_use_id: str) -> ToolResultBlock:
    """Build the answer to a call whose arguments could not be read, so that the model can try again."""
    return ToolResultBlock(tool_use_id, "error", [{"text": _UNREADABLE}])


def text_only(content: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Replace each block of a tool result that is neither text nor JSON with a note that it is missing."""
    return [
        block
        if "text" in block or "json" in block
        else {"text": f"({'/'.join(block)} left out: only text gets through)"}
        for block in content
    ]


def result_object(result: ToolResultBlock) -> Json:
    """Express a tool result as one JSON object."""
    blocks = text_only(result.content)
    outcome: Json = dict(blocks[0]) if len(blocks) == 1 else {"content": blocks}
    if result.status == "error":
        outcome["status"] = "error"
    plain: Json = json.loads(json.dumps(outcome, default=str))
    return plain


def call_note(use: ToolUse, status: str, content: Iterable[Mapping[str, Any]]) -> str:
    """Describe a tool call and its outcome as text, for a server that does not know the call's id."""
    record = {"tool": use["name"], "status": status, "input": use["input"], "result": text_only(content)}
    return _NOTE + json.dumps(record, default=str, ensure_ascii=False)


def merged(base: Any, overrides: Any) -> Any:
    """Lay one dict over another at every depth, and change neither."""
    if not (isinstance(base, dict) and isinstance(overrides, dict)):
        return overrides
    return base | {key: merged(base.get(key), value) for key, value in overrides.items()}
