"""The sleep tool."""

import asyncio
import math
from typing import Any

from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._cancel import unless_cancelled
from .types import DEFAULT_MAX_DURATION, sleep_description


def make_sleep(
    *, max_duration: float = DEFAULT_MAX_DURATION, name: str = "sleep", description: str | None = None
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that waits for as long as the model asks, or until its agent is cancelled.

    Args:
        max_duration: The most seconds for one call. A longer request gets an error result.
        name: What the model calls the tool by. Two tools of one agent need different ones.
        description: Tells the model what the tool does, in place of the built-in text.

    Raises:
        ValueError: It is not a positive finite number.
    """
    if not _is_seconds(max_duration) or max_duration == 0:
        raise ValueError(f"max_duration must be a positive finite number of seconds, not {max_duration!r}")

    @tool(name=name, description=description or sleep_description(max_duration), context=True, idempotent=True)
    async def wait(duration: float, tool_context: ToolContext | None = None) -> str:
        """Wait.

        Args:
            duration: How many seconds. Fractions are allowed.
        """
        if not _is_seconds(duration):
            raise ValueError(f"duration must be a finite, non-negative number of seconds, not {duration!r}")
        if duration > max_duration:
            raise ValueError(f"duration {duration} exceeds maximum of {max_duration} seconds: wait in shorter steps")
        await unless_cancelled(asyncio.sleep(duration), tool_context, InterruptedError("the wait was cancelled"))
        return f"Slept for {duration} seconds"

    return wait


def _is_seconds(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value < math.inf


sleep = make_sleep()
