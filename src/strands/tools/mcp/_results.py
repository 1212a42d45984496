"""From what an MCP server returns to what a model reads."""

import base64
import json
import logging
from collections.abc import Callable
from typing import Any, cast

from ...types._mime import MIME_TYPES
from ...types.media import ImageFormat
from ...types.tools import ToolResultContent
from ._compat import error_code, field
from ._errors import CallCancelled, describe
from .mcp_types import MCPToolResult

logger = logging.getLogger(__name__)

MIME_TO_FORMAT = cast(
    dict[str, ImageFormat],
    {**{mime: name for name, mime in MIME_TYPES["image"].items() if name != "jpg"}, "image/jpg": "jpeg"},
)

_TEXT_SUBTYPES = frozenset({"json", "xml", "javascript", "yaml", "x-yaml"})
_LINK_FIELDS = {"uri", "name", "title", "description", "mime_type", "mimeType", "size"}
_URL_ELICITATION_REQUIRED = -32042
_MAY_HAVE_RUN = "The call was sent and may have run. Find out whether it did before you repeat it."


def tool_result(tool_use_id: str, reply: Any, convert: Callable[[Any], ToolResultContent | None]) -> MCPToolResult:
    """Translate a `CallToolResult`."""
    failed = field(reply, "is_error")
    blocks = [block for block in map(convert, reply.content) if block is not None]
    result: MCPToolResult = {"status": "error" if failed else "success", "toolUseId": tool_use_id, "content": blocks}
    if (structured := field(reply, "structured_content")) is not None:
        result["structuredContent"] = structured
        if not reply.content:  # Models read only the content.
            blocks.append({"text": json.dumps(structured, ensure_ascii=False)})
    if reply.meta:
        result["metadata"] = reply.meta
    if failed is not None:
        result["isError"] = failed
    return result


def error_result(tool_use_id: str, error: Exception) -> MCPToolResult:
    """Report a call that got no result from its tool."""
    result: MCPToolResult = {"status": "error", "toolUseId": tool_use_id, "content": [{"text": _explain(error)}]}
    if isinstance(error, CallCancelled):
        result["cancelled"] = True
    return result


def mark_outcome_unknown(result: MCPToolResult) -> None:
    """Say, to the model and to the program, that a call which ended in an error may have run all the same."""
    result["outcomeUnknown"] = True
    first = result["content"][0] if result["content"] else {}
    if "text" in first:
        first["text"] = f"{first['text'].rstrip('.')}. {_MAY_HAVE_RUN}"
    else:
        result["content"].append({"text": _MAY_HAVE_RUN})


def content_block(content: Any) -> ToolResultContent | None:
    """Translate one block. A kind that models do not take becomes a note, and what is no block becomes None."""
    kind = getattr(content, "type", None)
    if kind == "text":
        return {"text": content.text}
    if kind == "image":
        mime = field(content, "mime_type")
        return _from_base64(content.data, mime) or {"text": f"[The tool returned an unreadable image: {mime}]"}
    if kind == "audio":
        return {"text": f"[The tool returned audio that cannot be passed on: {field(content, 'mime_type')}]"}
    if kind == "resource_link":
        details = content.model_dump(mode="json", by_alias=True, exclude_none=True, include=_LINK_FIELDS)
        return {"text": f"[The tool returned a link to a resource: {json.dumps(details, ensure_ascii=False)}]"}
    if kind == "resource":
        return _from_resource(content.resource)
    logger.warning("leaving MCP content of type %r out of a tool result", kind)
    return None


def _from_resource(resource: Any) -> ToolResultContent:
    if hasattr(resource, "text"):
        return {"text": resource.text}
    mime = field(resource, "mime_type")
    note = f"[The tool returned a resource that cannot be passed on: {resource.uri} ({mime or 'no type'})]"
    return _from_base64(resource.blob, mime) or {"text": note}


def _from_base64(encoded: str, declared: str | None) -> ToolResultContent | None:
    """Return an image or text, or None for other data. An error would invite the model to run the tool again."""
    mime = (declared or "").partition(";")[0].strip().lower()
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return None
    if mime in MIME_TO_FORMAT:
        return {"image": {"format": MIME_TO_FORMAT[mime], "source": {"bytes": data}}}
    family, _, subtype = mime.partition("/")
    if family == "text" or subtype.rpartition("+")[2] in _TEXT_SUBTYPES:
        return {"text": data.decode(errors="replace")}
    return None


def _explain(error: Any) -> str:
    if isinstance(error, CallCancelled):
        return "Tool execution cancelled locally; remote execution may have continued"
    if error_code(error) == _URL_ELICITATION_REQUIRED:
        details = error.error.data
        if isinstance(details, dict) and "elicitations" in details:
            return f"MCP Elicitation required: [{error.error.message}] with data {json.dumps(details['elicitations'])}"
    return f"Tool execution failed: {describe(error)}"
