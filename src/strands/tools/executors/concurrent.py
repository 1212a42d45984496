"""The default executor."""

from collections.abc import Sequence

from ..._base.flow import fan_out
from .._call import ToolCall
from ._executor import ToolExecutor

_DEEPEST_ON_ONE_STACK = 4


class ConcurrentToolExecutor(ToolExecutor):
    """Runs all calls of a batch at once. A call that pauses does not hold up the others."""

    async def run(self, calls: Sequence[ToolCall], *, streaming: bool) -> None:
        # A lone sub-agent that starts at once saves a trip through the event loop, but its stack adds to ours.
        at_once = len(calls) == 1 and calls[0].delegates and calls[0].depth <= _DEEPEST_ON_ONE_STACK
        await fan_out([call.run for call in calls if call.result is None], streaming=streaming, at_once=at_once)
