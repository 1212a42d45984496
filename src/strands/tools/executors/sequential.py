"""An executor for tools whose order matters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ._executor import ToolExecutor

if TYPE_CHECKING:
    from .._call import ToolCall


class SequentialToolExecutor(ToolExecutor):
    """Runs calls one by one, in the order of the request. Those after a paused call wait for it.

    Args:
        stop_on_failure: After a call that failed or was cancelled, give the rest an error result and do not run them.
    """

    stop_on_failure = False

    def __init__(self, *, stop_on_failure: bool = False) -> None:
        self.stop_on_failure = stop_on_failure

    async def run(self, calls: Sequence[ToolCall], *, streaming: bool) -> None:
        failed: ToolCall | None = None
        for call in calls:
            if call.result is None and failed is not None:
                name, call_id = failed.tool_use["name"], failed.tool_use["toolUseId"]
                await call.refuse(f"Not run, because the earlier call of {name!r} ({call_id}) did not succeed.")
            elif call.result is None:
                await call.run()
            if call.result is None:
                return
            if self.stop_on_failure and failed is None and call.result.get("status") != "success":
                failed = call
