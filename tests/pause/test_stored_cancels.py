"""Stored samples of a cancelled child and of a thread that timed out. Run this file to write those of a new version."""

import asyncio
import shutil
import sys
import threading
from pathlib import Path

import pytest

from strands import tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent
from strands.testing import tool_call
from tests.pause.kit import agent, pay, remove_locks, session_in, texts

SAMPLES = Path(__file__).parents[1] / "data" / "cascade-sessions"


def desk(store, folder, effects, hangs):
    """A primary that times out, its gated fallback, and a slow tool that a hook asks about. Samples depend on it."""
    payment = tool(name="pay")(lambda amount: effects.append(amount) or "paid")

    async def stall(event: AfterToolCallEvent):
        await asyncio.sleep(30 if hangs else 0)

    @tool(cascade=True)
    async def delegate() -> str:
        primary = agent("primary", tool_call("look"), pay(1), tools=[payment], hooks=[stall])
        try:
            return str(await asyncio.wait_for(primary.invoke_async("go"), 0.2))
        except asyncio.TimeoutError:
            return str(await agent("fallback", pay(2), tools=[payment]).invoke_async("go"))

    @tool(timeout=0.05)
    def slow() -> None:
        effects.append("slow")
        threading.Event().wait(0.3)

    def review(event: AfterToolCallEvent):
        if event.tool_use["name"] == "slow":
            event.interrupt("seen?")
            event.retry = True  # It is refused, because the first thread may still be running.

    options = {"hooks": [RequireApproval("pay"), review], "session_manager": session_in(store, folder)}
    return agent("desk", [tool_call("delegate"), tool_call("slow")], tools=[delegate, slow], **options)


@pytest.mark.parametrize(
    "sample", sorted(SAMPLES.glob("*/*_cancels")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_a_stored_pause_remembers_what_was_cut_off(sample, tmp_path):
    effects = []
    top = desk(sample.name.partition("_")[0], shutil.copytree(sample, tmp_path / "store"), effects, hangs=False)
    approval, review = top.pending_interrupts
    top([approval.approve(), review.respond("yes")])
    assert (effects, texts(top.messages)[0]) == ([2], "fallback is done")


if __name__ == "__main__":
    for layout in ("file", "snapshot"):
        desk(layout, SAMPLES / sys.argv[1] / f"{layout}_cancels", [], hangs=True)("go")
    remove_locks(SAMPLES)
