"""What the tools share that take a path from the model."""

import asyncio
import re
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from weakref import WeakValueDictionary

from ..sandbox.base import Sandbox
from ..types.tools import ToolContext

_in_use: WeakValueDictionary[tuple[object, PurePath], asyncio.Lock] = WeakValueDictionary()


def sandbox_for(bound: Sandbox | None, context: ToolContext) -> Sandbox:
    """Choose the sandbox that a tool was made for, or else its caller's."""
    return context.agent.sandbox if bound is None else bound


def plain_path(path: str) -> PurePath:
    """Accept a path that shows where it leads. The sandbox need not run the host's system, so the spelling decides."""
    parsed = PureWindowsPath(path) if re.match(r"[A-Za-z]:|\\\\", path) else PurePosixPath(path)
    if not parsed.is_absolute():
        raise ValueError(f"The path {path!r} is not absolute; spell it out from the root")
    if ".." in re.split(r"[\\/]", path):
        raise ValueError(f"Spell {path!r} without `..`: path traversal is not allowed")
    return parsed


def turn_at(path: PurePath) -> asyncio.Lock:
    """Models send several edits of one file in a turn. Run at once, the last write would undo the others."""
    return _in_use.setdefault((asyncio.get_running_loop(), path), asyncio.Lock())
