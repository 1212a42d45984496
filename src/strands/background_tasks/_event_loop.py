"""Where tasks run: on the caller's event loop if it lasts, and otherwise on one that the process keeps for them."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any

from .._base.bridge import loop_ends_with_call
from .._base.forks import after_fork, process_lock

_lock = process_lock()
_shared: list[asyncio.AbstractEventLoop] = []
_started: set[Future[None]] = set()
after_fork(_shared.clear)


def shared_loop() -> asyncio.AbstractEventLoop:
    """Give the loop that outlives sync calls. Its thread does not keep the process alive."""
    with _lock:
        if not _shared:
            _shared.append(asyncio.new_event_loop())
            threading.Thread(target=_shared[0].run_forever, name="strands-background", daemon=True).start()
        return _shared[0]


def start(work: Coroutine[Any, Any, None]) -> None:
    """Start work that may outlive the running call of the agent. It gets a copy of the context variables."""
    loop = shared_loop() if loop_ends_with_call() else asyncio.get_running_loop()
    future = asyncio.run_coroutine_threadsafe(work, loop)
    _started.add(future)  # An event loop refers to its tasks only weakly.
    future.add_done_callback(_started.discard)
