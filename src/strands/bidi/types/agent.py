"""What `BidiAgent.send` takes."""

from typing import TypeAlias

from .content import BidiContentDelta, BidiContentDeltaData, BidiUserContentBlock, BidiUserContentBlockData

_Part: TypeAlias = str | BidiUserContentBlock | BidiUserContentBlockData

BidiAgentInput: TypeAlias = _Part | list[_Part] | BidiContentDelta | BidiContentDeltaData
