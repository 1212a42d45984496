"""A thread's sync calls share one event loop, and leave nothing running on it."""

import asyncio
import threading

from strands import tool
from strands.testing import tool_call
from tests.pause.kit import agent


def test_a_threads_calls_share_a_loop_that_ends_with_the_thread():
    loops = []

    @tool
    async def look():
        loops.append(asyncio.get_running_loop())

    def call_twice():
        for _ in range(2):
            agent("looker", tool_call("look"), tools=[look])("go")

    thread = threading.Thread(target=call_twice)
    thread.start()
    thread.join()
    call_twice()
    assert (loops[0] is loops[1], loops[1] is loops[2], loops[2] is loops[3]) == (True, False, True)
    assert [loop.is_closed() for loop in loops] == [True, True, False, False]


def test_a_call_ends_its_leftover_tasks_and_waits_for_their_threads():
    tasks, done, cancelled = [], [], threading.Event()

    @tool
    async def leave():
        tasks.append(asyncio.ensure_future(asyncio.to_thread(lambda: done.append(cancelled.wait(30)))))
        tasks[0].add_done_callback(lambda _: cancelled.set())
        await asyncio.sleep(0)

    agent("leaver", tool_call("leave"), tools=[leave])("go")
    assert (tasks[0].cancelled(), done) == (True, [True])
