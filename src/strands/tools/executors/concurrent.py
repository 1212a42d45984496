"""The default executor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._base.flow import fan_out, in_own_context
from ._executor import ToolExecutor

if TYPE_CHECKING:
    from .._call import ToolCall


class ConcurrentToolExecutor(ToolExecutor):
    """Runs all calls of a batch at once. A call that pauses does not hold up the others."""

    async def run(self, calls: Sequence[ToolCall], *, streaming: bool) -> None:
        waiting = [call for call in calls if call.result is None]
        if len(waiting) == 1:  # The tool's body gets a task of its own anyway, so a lone call needs no second one.
            await in_own_context(waiting[0].run())
        else:
            await fan_out([call.run for call in waiting], streaming=streaming)
