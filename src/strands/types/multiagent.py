"""What a Graph or a Swarm is called with."""

from typing import TypeAlias

from .content import ContentBlock
from .interrupt import InterruptResponseContent

MultiAgentInput: TypeAlias = str | list[ContentBlock] | list[InterruptResponseContent]
