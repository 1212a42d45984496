"""The handoff tool."""

from typing import Any

from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .types import DEFAULT_HANDOFF_TO_USER_DESCRIPTION, HANDOFF_INTERRUPT_NAME


def make_handoff_to_user(
    *, name: str = "handoff_to_user", description: str = DEFAULT_HANDOFF_TO_USER_DESCRIPTION
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that pauses on `HANDOFF_INTERRUPT_NAME`, with the question as the reason, and returns the answer.

    Args:
        name: What the model calls the tool by. Two tools of one agent need different ones.
        description: Tells the model what the tool does, in place of the built-in text.
    """

    @tool(name=name, description=description, context=True, idempotent=True)
    async def ask(message: str, tool_context: ToolContext) -> Any:
        """Ask.

        Args:
            message: The question, with all that the person needs in order to answer it.
        """
        if not message.strip():
            raise ValueError("message must not be empty: write the question in it")
        return tool_context.interrupt(HANDOFF_INTERRUPT_NAME, reason=message)

    return ask


handoff_to_user = make_handoff_to_user()
