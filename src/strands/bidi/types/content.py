"""What is sent to a model, and the notes on what it sent back."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from typing_extensions import TypedDict

from ...types.content import TextBlock, _TextBlockData
from ...types.media import ImageBlock, _ImageBlockData
from ...types.tools import ToolResult, ToolResultBlock
from .media import AudioDelta, _AudioDeltaData


class _ToolResultBlockData(TypedDict):
    toolResult: ToolResult


BidiUserContentBlock: TypeAlias = TextBlock | ImageBlock
BidiUserContentBlockData: TypeAlias = _TextBlockData | _ImageBlockData
BidiContentBlock: TypeAlias = BidiUserContentBlock | ToolResultBlock
BidiContentBlockData: TypeAlias = BidiUserContentBlockData | _ToolResultBlockData
BidiContentDelta: TypeAlias = AudioDelta
BidiContentDeltaData: TypeAlias = _AudioDeltaData


@dataclass
class BidiMessage:
    """A whole turn for the model: the user's text and images, or else tool results.

    Attributes:
        content: The blocks, in order.
    """

    content: list[BidiContentBlock]


class BidiContentMetadata(TypedDict):
    """Stands in `metadata["custom"]["bidi"]` of a message that was streamed.

    Attributes:
        kind: Which stream the message came from.
        status: "pending" until the stream stops, and "incomplete" if the connection ended first.
    """

    kind: Literal["text", "reasoning", "transcript"]
    status: Literal["pending", "complete", "incomplete"]


class BidiToolMetadata(TypedDict):
    """Stands in the same place on tool results, and tells the real ones from the notes that calls have started.

    Attributes:
        kind: "tool_dispatch" for a note that calls have started, and "tool_result" for their results.
    """

    kind: Literal["tool_dispatch", "tool_result"]
