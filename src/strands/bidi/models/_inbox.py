"""Reading a server in a task of its own."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator

from ._content import Json


class Inbox:
    """Holds what a server has said. A reader can be cancelled or time out without disturbing the SDK's own read.

    Attributes:
        task: Reads the server. It is done once the server has nothing more to say.
        error: Why the reading ended.
    """

    def __init__(self, replies: AsyncIterator[Json], provider: str) -> None:
        self.error: Exception = ConnectionError(f"{provider} has closed the connection")
        self._replies: deque[Json] = deque()
        self._changed = asyncio.Event()
        self.task = asyncio.create_task(self._fill(replies))
        self.task.add_done_callback(lambda _: self._changed.set())

    async def next(self, timeout: float | None = None) -> Json | None:
        """Return the next reply, or None if `timeout` seconds pass first. After the last reply, raise `error`."""
        if not self._replies and not self.task.done():
            self._changed.clear()
            # Before Python 3.12, `wait_for` can swallow a cancel, so a timer ends the wait instead.
            timer = None if timeout is None else asyncio.get_running_loop().call_later(timeout, self._changed.set)
            try:
                await self._changed.wait()
            finally:
                if timer is not None:
                    timer.cancel()
        if self._replies:
            return self._replies.popleft()
        if self.task.done():
            raise self.error
        return None

    async def finish(self, timeout: float) -> None:
        """Give the server up to `timeout` seconds to end its side."""
        await asyncio.wait([self.task], timeout=timeout)

    async def close(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])

    async def _fill(self, replies: AsyncIterator[Json]) -> None:
        try:
            async for reply in replies:
                self._replies.append(reply)
                self._changed.set()
        except Exception as error:
            self.error = error
