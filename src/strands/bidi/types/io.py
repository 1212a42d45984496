"""The two ends of `BidiAgent.run`. A plain async function serves as either: `start` and `stop` are optional."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from .agent import BidiAgentInput
from .events import BidiOutputEvent

if TYPE_CHECKING:
    from ..agent.agent import BidiAgent


class _Stream(Protocol):
    async def start(self, agent: "BidiAgent") -> None:
        """Open the device or connection.

        Args:
            agent: The agent that is about to run, whose model tells which audio format to use.
        """
        return None

    async def stop(self) -> None:
        """Close it again."""
        return None


@runtime_checkable
class InputStream(_Stream, Protocol):
    """Where the user's words come from."""

    def __call__(self) -> Awaitable[BidiAgentInput]:
        """Wait for the next thing to send."""


@runtime_checkable
class OutputStream(_Stream, Protocol):
    """Where the agent's events go."""

    def __call__(self, event: BidiOutputEvent) -> Awaitable[None]:
        """Show, play or forward one event.

        Args:
            event: What the model or a tool has just produced, such as audio or a transcript.
        """
