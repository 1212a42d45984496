"""Each provider under a real agent, through its SDK."""

import asyncio
import dataclasses
import gc
import subprocess
import sys
import threading
from contextlib import aclosing

import pytest

from strands import Agent
from strands._base.kept_loop import close_loop_of_this_thread
from tests_integ.providers.nested_approval import ANSWERS, MODEL_CALLS, check_nested_approval
from tests_integ.servers.http import PATIENCE
from tests_integ.vendors.content import user

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


@pytest.mark.parametrize("answer", ANSWERS)
def test_nested_approval(vendor, server, answer):
    server.respond = vendor.play
    check_nested_approval(lambda: vendor.build(server.url), answer)
    assert len(server.requests) == MODEL_CALLS
    gc.collect()  # A model may keep the connections of its sync calls for as long as it lives.
    close_loop_of_this_thread()
    assert server.all_closed()


def test_a_whole_call_is_answered_though_the_end_of_the_reply_is_missing(vendor, server):
    def without_ending(request):
        whole = vendor.play(request)
        return dataclasses.replace(whole, chunks=whole.chunks[: max(1, len(whole.chunks) - 2)])

    server.respond = without_ending
    check_nested_approval(lambda: vendor.build(server.url), "APPROVE")


def test_a_child_can_share_its_parents_model(vendor, server):
    server.respond = vendor.play
    model = vendor.build(server.url)
    check_nested_approval(lambda: model, "APPROVE")
    assert len(server.requests) == MODEL_CALLS
    model = None
    gc.collect()
    close_loop_of_this_thread()
    assert server.all_closed()


def test_sync_and_async_calls_can_alternate_and_no_connection_outlives_the_model(vendor, server):
    server.respond = lambda request: vendor.PLAIN
    agent = Agent(model=vendor.build(server.url), callback_handler=None)
    for _ in range(2):
        assert str(agent("Hi")).strip() == "Hello"
        assert str(asyncio.run(agent.invoke_async("Hi"))).strip() == "Hello"
    assert len(server.requests) == 4
    del agent
    gc.collect()
    close_loop_of_this_thread()
    assert server.all_closed()


async def test_closing_a_stream_early_hangs_up(vendor, server):
    released = threading.Event()

    def endless():
        yield from vendor.PLAIN.chunks[:-1]
        released.wait(PATIENCE)

    server.respond = lambda request: dataclasses.replace(vendor.PLAIN, chunks=endless())
    model = vendor.build(server.url)
    async with aclosing(model.stream([user("Hi")])) as events:
        async for event in events:
            if "contentBlockDelta" in event:
                break
    released.set()
    assert await asyncio.to_thread(server.all_closed)


@pytest.mark.parametrize(
    ("extra", "sdk"), [("anthropic", "anthropic"), ("gemini", "google.genai"), ("ollama", "ollama")]
)
def test_a_missing_sdk_names_the_install_command(extra, sdk):
    program = f"import sys; sys.modules[{sdk!r}] = None; import strands.models.{extra}"
    failed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert f"pip install 'strands-agents[{extra}]'" in failed.stderr.splitlines()[-1]
