"""Values that a sandbox returns."""

from dataclasses import dataclass, field
from typing import Literal

StreamType = Literal["stdout", "stderr"]


@dataclass
class StreamChunk:
    """Output of a command that is still running. Chunks need not end at line breaks."""

    data: str
    stream_type: StreamType = "stdout"


@dataclass
class FileInfo:
    """One entry of a directory. None marks what the sandbox cannot tell."""

    name: str
    is_dir: bool | None = None
    size: int | None = None


@dataclass
class OutputFile:
    """Something that code produced besides text, such as a chart from a notebook kernel."""

    name: str
    content: bytes
    mime_type: str = "application/octet-stream"


@dataclass
class ExecutionResult:
    """How a command ended, with all of its output. Death by signal N is exit code 128 + N."""

    exit_code: int
    stdout: str
    stderr: str
    output_files: list[OutputFile] = field(default_factory=list)
