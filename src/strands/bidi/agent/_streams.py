"""Connecting an agent to inputs and outputs."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from ._conversation import end_tasks

if TYPE_CHECKING:
    from ..types.io import InputStream, OutputStream
    from .agent import BidiAgent


async def relay(agent: BidiAgent, inputs: Sequence[InputStream], outputs: Sequence[OutputStream]) -> None:
    """Run until the agent's events end, or anything fails."""

    async def feed(source: InputStream) -> None:
        while True:
            await agent.send(await source())
            await asyncio.sleep(0)  # A source that is always ready must not starve the rest.

    async def drain() -> None:
        async for event in agent.receive():
            for sink in outputs:
                await sink(event)

    async with AsyncExitStack() as opened:
        for stream in {id(stream): stream for stream in (*inputs, *outputs)}.values():  # One object may be both.
            if hasattr(stream, "start"):
                await stream.start(agent)
            if hasattr(stream, "stop"):
                opened.push_async_callback(stream.stop)
        tasks = [asyncio.create_task(work) for work in (drain(), *map(feed, inputs))]
        opened.push_async_callback(end_tasks, *tasks)
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        next(task for task in tasks if task.done()).result()
