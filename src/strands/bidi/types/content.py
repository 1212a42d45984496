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
    """A whole turn for the model: the user's text and images, or else tool results."""

    content: list[BidiContentBlock]


class BidiContentMetadata(TypedDict):
    """Stands in `metadata["custom"]["bidi"]` of a message that was streamed."""

    kind: Literal["text", "reasoning", "transcript"]
    status: Literal["pending", "complete", "incomplete"]


class BidiToolMetadata(TypedDict):
    """Stands in the same place on tool results, and tells the real ones from the notes that calls have started."""

    kind: Literal["tool_dispatch", "tool_result"]
