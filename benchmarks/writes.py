"""How the CPU time and the bytes written of a stored pause and resume grow with the work. It needs Linux.

python -m benchmarks.writes
"""

from __future__ import annotations

import os
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from strands import Agent, tool
from strands.agent.conversation_manager import NullConversationManager
from strands.approvals import RequireApproval
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call

IMAGE_BYTES = 2_000_000
IMAGES = 10
ROUNDS = 3

Builder = Callable[[], Agent]


class Cost(NamedTuple):
    seconds: float
    written: int


@tool
async def pay(number: int, is_large: bool) -> str:
    """Pay, and give a receipt of 2 kB."""
    return "x" * 2000


def builder(folder: str, turns: list[Any]) -> Builder:
    def build() -> Agent:
        return Agent(
            ScriptedModel([*turns, "Done."]),
            tools=[pay],
            hooks=[RequireApproval("pay", strict=True, when=lambda call: call["input"]["is_large"])],
            conversation_manager=NullConversationManager(),
            session_manager=SnapshotSessionManager("s", storage=LocalFileStorage(folder)),
            callback_handler=None,
        )

    return build


def cycles(count: int) -> list[Any]:
    """Only the first payment needs approval, so one resume has all the cycles."""
    return [tool_call("pay", number=number, is_large=number == 0) for number in range(count)]


def questions(count: int) -> list[Any]:
    return [[tool_call("pay", number=number, is_large=True) for number in range(count)]]


def bytes_written() -> int:
    return int(re.findall(r"wchar: (\d+)", Path("/proc/self/io").read_text())[0])


def cost_of(work: Callable[[], object]) -> Cost:
    began = Cost(time.process_time(), bytes_written())
    work()
    return Cost(time.process_time() - began.seconds, bytes_written() - began.written)


def approve_all(build: Builder) -> None:
    agent = build()
    result = agent([question.approve() for question in agent.pending_interrupts])
    if result.stop_reason != "end_turn":
        raise RuntimeError(f"The resume ended with {result.stop_reason!r}")


def pause_and_resume(turns: list[Any]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        build = builder(folder, turns)
        return cost_of(lambda: (build()("Pay."), approve_all(build)))


def copies_of_images() -> float:
    """Give how many times a resume of ten cycles writes the images in its history."""
    prompt: Any = [{"image": {"format": "png", "source": {"bytes": os.urandom(IMAGE_BYTES)}}} for _ in range(IMAGES)]
    with tempfile.TemporaryDirectory() as folder:
        build = builder(folder, cycles(10))
        build()(prompt)
        as_base64 = IMAGES * IMAGE_BYTES * 4 / 3
        return cost_of(lambda: approve_all(build)).written / as_base64


def main() -> None:
    pause_and_resume(cycles(3))  # This loads the modules.
    print("| Work | CPU ms | Ten times the work | kB written | Ten times the work |\n|---|---|---|---|---|")
    for name, script, count in [
        ("cycles in a resume", cycles, 40),
        ("open questions, and their answers", questions, 100),
    ]:
        small, large = (min(pause_and_resume(script(size)) for _ in range(ROUNDS)) for size in (count, 10 * count))
        cpu = f"{small.seconds * 1000:.0f} | {large.seconds / small.seconds:.1f}×"
        written = f"{small.written / 1000:.0f} | {large.written / small.written:.1f}×"
        print(f"| {count} {name} | {cpu} | {written} |")
    print(f"\nTen cycles over 20 MB of images write them {copies_of_images():.2f} times.")


if __name__ == "__main__":
    main()
