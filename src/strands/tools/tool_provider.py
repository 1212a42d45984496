"""Sources of tools that hold a resource, such as a connection."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..types.tools import AgentTool


class ToolProvider(ABC):
    """Goes in `Agent(tools=[...])`, and is told which agents use it so that it knows when to shut down."""

    @abstractmethod
    async def load_tools(self, **kwargs: Any) -> Sequence["AgentTool"]:
        """Return the tools on offer. Called once for each agent, after `add_consumer`.

        Args:
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @abstractmethod
    def add_consumer(self, consumer_id: Any, **kwargs: Any) -> None:
        """Note that an agent has begun to use this provider.

        Args:
            consumer_id: A hashable value that stands for that agent until `remove_consumer`.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """

    @abstractmethod
    def remove_consumer(self, consumer_id: Any, **kwargs: Any) -> None:
        """Note that an agent has finished. This may be called again with the same id.

        Args:
            consumer_id: The value that `add_consumer` was given.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
