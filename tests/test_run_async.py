"""Applications import the bridge from sync to async code from `strands._async`."""

import asyncio

from strands._async import run_async


def test_it_runs_a_coroutine_function_with_no_loop_running():
    assert run_async(lambda: asyncio.sleep(0, "done")) == "done"


async def test_it_runs_a_coroutine_function_from_inside_a_running_loop():
    assert run_async(lambda: asyncio.sleep(0, "done")) == "done"
