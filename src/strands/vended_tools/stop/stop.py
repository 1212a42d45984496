"""The stop tool."""

from typing import Any

from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._limits import check_limit

DEFAULT_MAX_MESSAGE_LENGTH = 4096
DEFAULT_STOP_DESCRIPTION = (
    "Finish now, because nothing is left to do. Other calls in this turn still run, but you get no further turn."
)


def make_stop(
    *,
    name: str = "stop",
    description: str = DEFAULT_STOP_DESCRIPTION,
    max_message_length: int = DEFAULT_MAX_MESSAGE_LENGTH,
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that ends the run after its batch, with the stop reason `"cancelled"` and the model's message.

    Args:
        name: What the model calls the tool by. Two tools of one agent need different ones.
        description: Tells the model what the tool does, in place of the built-in text.
        max_message_length: The most characters of that message. A longer one gets an error result, and the run goes on.

    Raises:
        ValueError: The limit is not a positive int.
    """
    check_limit("max_message_length", max_message_length)

    @tool(name=name, description=description, context=True, idempotent=True)
    async def finish(tool_context: ToolContext, message: str | None = None) -> str:
        """End the run.

        Args:
            message: Your last words, which the caller gets as the answer.
        """
        if message and len(message) > max_message_length:
            raise ValueError(f"message has {len(message)} characters: shorten it to {max_message_length} or fewer")
        farewell = message or "Agent loop stopped."
        tool_context.agent.cancel(message=farewell, after_current_tools=True)
        return farewell

    return finish


stop = make_stop()
