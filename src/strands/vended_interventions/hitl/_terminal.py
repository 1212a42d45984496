"""Asking in the terminal."""

import asyncio
import threading
from weakref import WeakValueDictionary

from ..._base.bridge import run_in_thread

# There is one keyboard. Each loop's questions queue in order, and the loops take turns.
_keyboard = threading.Lock()
_queues: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


async def ask_terminal(prompt: str, choices: str) -> str | None:
    async with _queues.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        return await run_in_thread(_read_line, f"{prompt} ({choices}): ")


def _read_line(prompt: str) -> str | None:
    with _keyboard:
        try:
            return input(prompt).strip()
        except EOFError:
            return None
