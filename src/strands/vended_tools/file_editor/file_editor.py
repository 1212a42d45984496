"""The file editor tool."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any, Literal, TypeVar

from typing_extensions import deprecated

from ...sandbox.base import Sandbox
from ...sandbox.types import FileInfo
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._paths import plain_path, sandbox_for, turn_at
from ._document import Document, check_size

__all__ = ["DEFAULT_FILE_EDITOR_DESCRIPTION", "file_editor", "make_file_editor"]

T = TypeVar("T")

DEFAULT_FILE_EDITOR_DESCRIPTION = (
    "Work with text files by absolute path. `view` shows a file with line numbers, or two levels of a directory; "
    "`create` writes a new file; `str_replace` swaps one exact passage for another; `insert` adds lines."
)


@deprecated("file_editor is deprecated: give the agent the read, write and edit tools")
def make_file_editor(
    *, sandbox: Sandbox | None = None, name: str = "file_editor", description: str = DEFAULT_FILE_EDITOR_DESCRIPTION
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that views, creates and edits text files.

    Args:
        sandbox: Where the tool works. By default, in the sandbox of whichever agent calls it.
        name: What the model calls the tool by. Two tools of one agent need different ones.
        description: Tells the model what the tool does, in place of the built-in text.
    """
    return build_file_editor(sandbox, name, description)


def build_file_editor(sandbox: Sandbox | None, name: str, description: str) -> DecoratedFunctionTool[..., Any]:
    """Like `make_file_editor`, without the warning."""

    @tool(name=name, description=description, context=True)
    async def edit(
        command: Literal["view", "create", "str_replace", "insert"],
        path: str,
        tool_context: ToolContext,
        file_text: str | None = None,
        view_range: list[int] | None = None,
        old_str: str | None = None,
        new_str: str | None = None,
        insert_line: int | None = None,
    ) -> str:
        """Carry out one command.

        Args:
            command: What to do.
            path: The file or directory, as an absolute path.
            file_text: For `create`: the whole content.
            view_range: For `view`: the first and last line, counted from 1. A last line of -1 means the end.
            old_str: For `str_replace`: text that occurs exactly once in the file, whitespace included.
            new_str: For `str_replace`: what takes its place (omit to delete). For `insert`: the lines to add.
            insert_line: For `insert`: the line after which the text goes. 0 puts it first.
        """
        file = _Target(sandbox_for(sandbox, tool_context), path)
        async with turn_at(file.path):
            if command == "view":
                return await file.view(view_range)
            if command == "create":
                return await file.create(_given(file_text, "file_text", command))
            if command == "str_replace":
                old = _given(old_str, "old_str", command)
                return await file.change(lambda document: document.replace(old, new_str or ""))
            if command == "insert":
                line = _given(insert_line, "insert_line", command)
                new = _given(new_str, "new_str", command)
                return await file.change(lambda document: document.insert(line, new))
        raise ValueError(f"Unknown command {command!r}: use view, create, str_replace or insert")

    return edit


def _given(value: T | None, parameter: str, command: str) -> T:
    if value is None:
        raise ValueError(f"The command `{command}` needs `{parameter}`")
    return value


class _Target:
    """One path in a sandbox."""

    def __init__(self, sandbox: Sandbox, path: str) -> None:
        self._sandbox = sandbox
        self.path = plain_path(path)

    async def view(self, view_range: list[int] | None) -> str:
        entry = await self._existing()
        if not entry.is_dir:
            return f"{self.path}:\n{(await self._open(entry)).view(view_range)}"
        if view_range is not None:
            raise ValueError(f"{self.path} is a directory, so `view_range` does not apply")
        return "\n".join([f"{self.path}, two levels deep, without hidden entries:", *await self._tree(self.path, 2)])

    async def create(self, text: str) -> str:
        if await self._entry() is not None or await self._opens():
            raise ValueError(f"{self.path} already exists; change it with `str_replace` or `insert`")
        await self._sandbox.write_text(str(self.path), text)
        return f"Created {self.path}"

    async def change(self, apply: Callable[[Document], str]) -> str:
        document = await self._open(await self._existing())
        excerpt = apply(document)
        await self._sandbox.write_file(str(self.path), document.to_bytes())
        return f"Edited {self.path}. That part now reads:\n{excerpt}"

    async def _entry(self) -> FileInfo | None:
        if self.path == self.path.parent:
            return FileInfo(str(self.path), is_dir=True)
        try:
            siblings = await self._sandbox.list_files(str(self.path.parent))
        except FileNotFoundError:
            return None
        return next((entry for entry in siblings if entry.name == self.path.name), None)

    async def _opens(self) -> bool:
        """macOS and Windows find a file under other spellings than the one that they list."""
        try:
            await self._sandbox.read_file(str(self.path))
        except OSError:
            return False
        return True

    async def _existing(self) -> FileInfo:
        if (entry := await self._entry()) is None:
            raise ValueError(f"{self.path} does not exist; view its directory to see what does")
        return entry

    async def _open(self, entry: FileInfo) -> Document:
        if entry.is_dir:
            raise ValueError(f"{self.path} is a directory, which can only be viewed")
        check_size(str(self.path), entry.size or 0)
        data = await self._sandbox.read_file(str(self.path))
        check_size(str(self.path), len(data))  # Not every sandbox lists sizes.
        return Document(str(self.path), data)

    async def _tree(self, directory: PurePath, levels: int) -> list[str]:
        lines = []
        for entry in sorted(await self._sandbox.list_files(str(directory)), key=lambda info: info.name):
            if entry.name.startswith("."):
                continue
            lines.append((directory / entry.name).relative_to(self.path).as_posix() + ("/" if entry.is_dir else ""))
            if entry.is_dir and levels > 1:
                try:
                    lines += await self._tree(directory / entry.name, levels - 1)
                except OSError:
                    lines[-1] += " (cannot be listed)"
        return lines


file_editor = build_file_editor(None, "file_editor", DEFAULT_FILE_EDITOR_DESCRIPTION)
