"""The default executor."""

from collections.abc import Sequence

from ..._base.flow import fan_out
from .._call import ToolCall
from ._executor import ToolExecutor


class ConcurrentToolExecutor(ToolExecutor):
    """Runs all calls of a batch at once. A call that pauses does not hold up the others."""

    async def run(self, calls: Sequence[ToolCall], *, streaming: bool) -> None:
        await fan_out([call.run for call in calls if call.result is None], streaming=streaming)
