"""Where an agent's commands run and its files live."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .base import Sandbox
    from .constants import LANGUAGE_PATTERN
    from .posix_shell import PosixShellSandbox
    from .types import ExecutionResult, FileInfo, OutputFile, StreamChunk, StreamType

__all__ = [
    "ExecutionResult",
    "FileInfo",
    "LANGUAGE_PATTERN",
    "OutputFile",
    "PosixShellSandbox",
    "Sandbox",
    "StreamChunk",
    "StreamType",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".base": ["Sandbox"],
        ".constants": ["LANGUAGE_PATTERN"],
        ".posix_shell": ["PosixShellSandbox"],
        ".types": ["ExecutionResult", "FileInfo", "OutputFile", "StreamChunk", "StreamType"],
    },
)
