"""The interface of executors."""

import abc
from collections.abc import Sequence

from .._call import ToolCall


class ToolExecutor(abc.ABC):
    @abc.abstractmethod
    async def run(self, calls: Sequence[ToolCall], *, streaming: bool) -> None:
        """Run the calls that have no result yet. After a pause, all are passed again."""
