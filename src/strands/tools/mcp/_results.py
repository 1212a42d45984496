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
_URL_ELICITATION_REQUIRED = -32042
_MAY_HAVE_RUN = "The call was sent and may have run. Find out whether it did before you repeat it."


def tool_result(tool_use_id: str, reply: Any, convert: Callable[[Any], ToolResultContent | None]) -> MCPToolResult:
    """Translate a `CallToolResult`."""
    failed = field(reply, "is_error")
    blocks = [block for block in map(convert, reply.content) if block is not None]
    result: MCPToolResult = {"status": "error" if failed else "success", "toolUseId": tool_use_id, "content": blocks}
    if (structured := field(reply, "structured_content")) is not None:
        result["structuredContent"] = structured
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
    """Translate one block, or return None for a kind that models do not take."""
    kind = getattr(content, "type", None)
    if kind == "text":
        return {"text": content.text}
    if kind == "image":
        mime = field(content, "mime_type")
        return _from_base64(content.data, mime) or {"text": f"[The tool returned an unreadable image: {mime}]"}
    if kind == "resource" and hasattr(content.resource, "text"):
        return {"text": content.resource.text}
    if kind == "resource":
        return _from_base64(content.resource.blob, field(content.resource, "mime_type"))
    logger.warning("leaving MCP content of type %r out of a tool result", kind)
    return None


def _from_base64(encoded: str, declared: str | None) -> ToolResultContent | None:
    # The tool has run by now. To fail its call over one block would invite the model to run it again.
    mime = (declared or "").partition(";")[0].strip().lower()
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        logger.warning("leaving MCP content that is not valid base64 out of a tool result")
        return None
    if mime in MIME_TO_FORMAT:
        return {"image": {"format": MIME_TO_FORMAT[mime], "source": {"bytes": data}}}
    family, _, subtype = mime.partition("/")
    if family == "text" or subtype.rpartition("+")[2] in _TEXT_SUBTYPES:
        return {"text": data.decode(errors="replace")}
    logger.warning("leaving MCP content of type %r out of a tool result", mime)
    return None


def _explain(error: Any) -> str:
    if isinstance(error, CallCancelled):
        return "Tool execution cancelled locally; remote execution may have continued"
    if error_code(error) == _URL_ELICITATION_REQUIRED:
        details = error.error.data
        if isinstance(details, dict) and "elicitations" in details:
            return f"MCP Elicitation required: [{error.error.message}] with data {json.dumps(details['elicitations'])}"
    return f"Tool execution failed: {describe(error)}"
