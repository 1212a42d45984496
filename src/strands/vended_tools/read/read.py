"""The read tool."""

import re
from pathlib import PurePath
from typing import Any

from ...sandbox.base import Sandbox
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._paths import plain_path, sandbox_for, turn_at
from ..file_editor._document import Document

DEFAULT_READ_DESCRIPTION = "Show a text file with line numbers, given its absolute path."

_IMAGES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp"}
_DOCUMENTS = ("pdf", "doc", "docx", "xls", "xlsx")
_WINDOW_LINES = 2000


def make_read(
    *,
    media: bool = True,
    sandbox: Sandbox | None = None,
    name: str = "read",
    description: str | None = None,
    max_bytes: int = 1 << 20,
    max_media_bytes: int = 10 << 20,
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that shows a text file with line numbers, or an image or a document as it is.

    Args:
        media: False tells the model only the type and size of such a file. Use it for a model that reads only text.
        sandbox: Where the tool works. By default, in the sandbox of whichever agent calls it.
        name: What the model calls the tool by. Two tools of one agent need different ones.
        description: Tells the model what the tool does, in place of the built-in text.
        max_bytes: The most text that one call may show. For more, the model has to ask for fewer lines.
        max_media_bytes: The largest image or document that is shown.
    """
    if description is None:
        description = DEFAULT_READ_DESCRIPTION + (" It also opens images, PDF, Word and Excel files." if media else "")

    @tool(name=name, description=description, context=True)
    async def show(path: str, tool_context: ToolContext, offset: int | None = None, limit: int | None = None) -> Any:
        """Read one file.

        Args:
            path: The file, from the root.
            offset: The number of the first line to show, counted from 1.
            limit: How many lines to show, if not 2000.
        """
        async with turn_at(file := plain_path(path)):
            data = await sandbox_for(sandbox, tool_context).read_file(path)
        if (block := _media_block(file, data)) is None:
            return _window(Document(path, data), offset or 1, _WINDOW_LINES if limit is None else limit, max_bytes)
        if not media:
            return f"{path} is a {file.suffix} file of {len(data)} bytes, which this model cannot be shown."
        if len(data) > max_media_bytes:
            raise ValueError(f"{path} has {len(data)} bytes, and at most {max_media_bytes} can be shown")
        return {"status": "success", "content": [block]}

    return show


def _media_block(file: PurePath, data: bytes) -> dict[str, Any] | None:
    kind = file.suffix.lower().removeprefix(".")
    if kind in _IMAGES:
        return {"image": {"format": _IMAGES[kind], "source": {"bytes": data}}}
    if kind not in _DOCUMENTS:
        return None
    title = " ".join(re.findall(r"[A-Za-z0-9-]+", file.name))  # Bedrock refuses dots and much else in a name.
    return {"document": {"format": kind, "name": title, "source": {"bytes": data}}}


def _window(document: Document, first: int, limit: int, max_bytes: int) -> str:
    total = document.line_count
    last = first + limit - 1
    if limit < 1 or not 1 <= first <= max(total, 1):
        raise ValueError(f"The file has {total} lines: give an offset among them, and a limit of 1 or more")
    shown = document.view([first, last] if total else None)
    if len(shown.encode()) > max_bytes:
        raise ValueError(f"Those lines are over {max_bytes} bytes; give a smaller limit, or use the shell")
    return shown if last >= total else f"{shown}\n({total - last} more lines; go on with offset={last + 1})"


read = make_read()
