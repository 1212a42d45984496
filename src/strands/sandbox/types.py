"""Values that a sandbox returns."""

from dataclasses import dataclass, field
from typing import Literal

StreamType = Literal["stdout", "stderr"]


@dataclass
class StreamChunk:
    """Output of a command that is still running. Chunks need not end at line breaks.

    Attributes:
        data: The new text, decoded as UTF-8.
        stream_type: Which of the two outputs it was written to.
    """

    data: str
    stream_type: StreamType = "stdout"


@dataclass
class FileInfo:
    """One entry of a directory. None marks what the sandbox cannot tell.

    Attributes:
        name: The entry's own name, without its directory.
        is_dir: Whether it is a directory, or a link to one.
        size: Its length in bytes.
    """

    name: str
    is_dir: bool | None = None
    size: int | None = None


@dataclass
class OutputFile:
    """Something that code produced besides text, such as a chart from a notebook kernel.

    Attributes:
        name: A file name under which to show or save it.
        content: The raw bytes, not encoded in base64.
        mime_type: What kind of data it is, such as "image/png".
    """

    name: str
    content: bytes
    mime_type: str = "application/octet-stream"


@dataclass
class ExecutionResult:
    """How a command ended, with all of its output.

    Attributes:
        exit_code: 0 for success. Death by signal N is 128 + N.
        stdout: All that it wrote to standard output.
        stderr: All that it wrote to standard error.
        output_files: What it produced besides text, in a sandbox that collects such things.
    """

    exit_code: int
    stdout: str
    stderr: str
    output_files: list[OutputFile] = field(default_factory=list)
