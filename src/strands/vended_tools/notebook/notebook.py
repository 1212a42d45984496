"""The notebook tool."""

from typing import Any, Literal

from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._limits import check_limit
from ._text import edited, numbered
from .types import DEFAULT_NOTEBOOK_DESCRIPTION

_STATE_KEY = "notebooks"


def make_notebook(
    *, name: str = "notebook", description: str = DEFAULT_NOTEBOOK_DESCRIPTION, max_notebook_size_bytes: int = 2**20
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that keeps texts by name in `agent.state` under `"notebooks"`, so that a session stores them.

    Args:
        name: What the model calls the tool by. Two tools of one agent need different ones.
        description: Tells the model what the tool does, in place of the built-in text.
        max_notebook_size_bytes: The most that one notebook may hold, in UTF-8. A write beyond it gets an error result.

    Raises:
        ValueError: The limit is not a positive int.
    """
    check_limit("max_notebook_size_bytes", max_notebook_size_bytes)

    # Async with no await, so that parallel calls cannot lose each other's writes.
    @tool(name=name, description=description, context=True)
    async def use(
        mode: Literal["create", "list", "read", "write", "clear"],
        tool_context: ToolContext,
        name: str | None = None,
        new_str: str | None = None,
        old_str: str | None = None,
        insert_line: int | str | None = None,
        read_range: list[int] | None = None,
    ) -> str:
        """Use a notebook.

        Args:
            mode: What to do. Creating a notebook that exists starts it afresh.
            name: Which notebook, if not 'default'.
            new_str: For create, the first text. For write, the text to append, insert or put in place of old_str.
            old_str: For write, exact text whose first occurrence is replaced.
            insert_line: For write, the line to insert after, as a number (0 is the top, -1 the end) or part of it.
            read_range: For read, the first and last line wanted, from 1. Negative numbers count from the end.
        """
        state = tool_context.agent.state
        name = name or "default"
        books: dict[str, str] = {"default": "", **(state.get(_STATE_KEY) or {})}
        if mode == "list":
            return _index(books)
        if mode != "create" and name not in books:
            raise ValueError(f"Notebook '{name}' not found. Create it, or use one of: {', '.join(books)}")
        if mode == "read":
            text = books[name] if read_range is None else numbered(books[name], read_range)
            return text or f"Notebook '{name}' is empty"
        if mode == "write":
            text, report = edited(books[name], new_str, old_str, insert_line)
        else:
            text, report = (new_str or "", "Created") if mode == "create" else ("", "Cleared")
        if (size := len(text.encode(errors="replace"))) > max_notebook_size_bytes:
            raise ValueError(f"'{name}' would hold {size} bytes, over the limit of {max_notebook_size_bytes}: split it")
        state.set(_STATE_KEY, {**books, name: text})
        return f"{report} notebook '{name}'"

    return use


def _index(books: dict[str, str]) -> str:
    sizes = {name: text.count("\n") + 1 for name, text in books.items() if text}
    rows = (f"- {name}: {sizes[name]} lines" if name in sizes else f"- {name}: Empty" for name in books)
    return "\n".join(["Available notebooks:", *rows])


notebook = make_notebook()
