"""The write tool."""

from typing import Any

from ...sandbox.base import Sandbox
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._paths import plain_path, sandbox_for, turn_at
from ..file_editor._document import Document

DEFAULT_WRITE_DESCRIPTION = "Save text under an absolute path. Whatever the file held before is lost."


def make_write(
    *, sandbox: Sandbox | None = None, name: str = "write", description: str = DEFAULT_WRITE_DESCRIPTION
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that saves text as a file, over any that is there.

    Args:
        sandbox: Where the tool works. By default, in the sandbox of whichever agent calls it.
        name: What the model calls the tool by. Two tools of one agent need different ones.
        description: Tells the model what the tool does, in place of the built-in text.
    """

    @tool(name=name, description=description, context=True)
    async def save(path: str, content: str, tool_context: ToolContext) -> str:
        """Save one file.

        Args:
            path: Where it goes, from the root. Missing folders are made.
            content: All of its text.
        """
        async with turn_at(plain_path(path)):
            await sandbox_for(sandbox, tool_context).write_text(path, content)
        count = Document(path, content.encode()).line_count
        return f"Wrote {count} line{'' if count == 1 else 's'} to {path}."

    return save


write = make_write()
