"""The edit tool."""

from typing import Any

from ...sandbox.base import Sandbox
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._paths import plain_path, sandbox_for, turn_at
from ..file_editor._document import Document

DEFAULT_EDIT_DESCRIPTION = "Swap one passage of a text file for another, and leave the rest as it is."


def make_edit(
    *, sandbox: Sandbox | None = None, name: str = "edit", description: str = DEFAULT_EDIT_DESCRIPTION
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that swaps one passage of a text file for another.

    Args:
        sandbox: Where the tool works. By default, in the sandbox of whichever agent calls it.
        name: What the model calls the tool by. Two tools of one agent need different ones.
        description: Tells the model what the tool does, in place of the built-in text.
    """

    @tool(name=name, description=description, context=True)
    async def swap(path: str, old_str: str, new_str: str, tool_context: ToolContext) -> str:
        """Make one change.

        Args:
            path: The file, from the root.
            old_str: The passage, to the character, and long enough to stand in only one place.
            new_str: What takes its place.
        """
        files = sandbox_for(sandbox, tool_context)
        async with turn_at(plain_path(path)):
            document = Document(path, await files.read_file(path))
            document.replace(old_str, new_str)
            await files.write_file(path, document.to_bytes())
        return f"Edited {path}."

    return swap


edit = make_edit()
