"""The default executor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._base.flow import fan_out, in_own_context
from ._executor import ToolExecutor

if TYPE_CHECKING:
    from .._call import ToolCall

_DEEPEST_ON_ONE_STACK = 4


class ConcurrentToolExecutor(ToolExecutor):
    """Runs all calls of a batch at once. A call that pauses does not hold up the others."""

    async def run(self, calls: Sequence[ToolCall], *, streaming: bool) -> None:
        waiting = [call for call in calls if call.result is None]
        # A lone sub-agent is spared a task and two trips through the event loop, but its stack adds to ours.
        if len(waiting) == 1 and not streaming and waiting[0].is_to_agent and waiting[0].depth <= _DEEPEST_ON_ONE_STACK:
            await in_own_context(waiting[0].run())
        else:
            await fan_out([call.run for call in waiting], streaming=streaming)
