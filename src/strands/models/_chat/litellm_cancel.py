"""Lets `agent.cancel()` end a wait for LiteLLM.

The agent cancels what it waits for, and not its own task. LiteLLM takes that for a broken connection, and sends the
request again. So what the agent waits for has to be a task.
"""

import asyncio
from collections.abc import AsyncIterable, Awaitable
from typing import Any

from typing_extensions import Self


async def on_own_task(wait: Awaitable[Any]) -> Any:
    return await asyncio.ensure_future(wait)


class ReadOnOwnTasks:
    def __init__(self, chunks: AsyncIterable[Any]) -> None:
        self._chunks = aiter(chunks)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return await on_own_task(anext(self._chunks))
