"""Time `strands-approvals list` as a whole process, over a store in which few sessions are waiting.

    python benchmarks/listing.py [--sessions 10000] [--waiting 100]

Real agents write one finished session and each waiting one. The finished one is then copied, with hard links for the
files that a listing does not open. All have only just been written, so the figures are for a warm cache.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.testing import ScriptedModel, tool_call

TARGET_SECONDS = 2.0
STATE_FILES = ("agent.json", "snapshot_latest.json")
LAYOUTS = {
    "file": ("session_{}", lambda name, store: FileSessionManager(name, store)),
    "snapshot": ("session/{}", lambda name, store: SnapshotSessionManager(name, storage=LocalFileStorage(store))),
}


@tool
def refund(amount: int) -> str:
    """Pay money back."""
    return "refunded"


def pause(session):
    model = ScriptedModel([tool_call("refund", amount=40), "Done."])
    agent = Agent(model, tools=[refund], hooks=[RequireApproval("refund")], session_manager=session)
    agent.callback_handler = lambda **event: None
    agent("Refund 40.")
    return agent


def fill(store, layout, sessions, waiting):
    folder, open_session = LAYOUTS[layout]
    finished = pause(open_session("done-0", store))
    finished([question.approve(by="ana") for question in finished.pending_interrupts])
    for number in range(waiting):  # First, since their fsyncs would also flush the copies.
        pause(open_session(f"waiting-{number}", store))
    names = (folder.format(f"done-{number}") for number in range(1, sessions - waiting))
    multiply(Path(store, folder.format("done-0")), [f"{store}/{name}" for name in names])


def multiply(original, copies):
    parts = {path.relative_to(original): path for path in sorted(original.rglob("*"))}
    folders = [name for name, path in parts.items() if path.is_dir()]
    states = {name: path.read_bytes() for name, path in parts.items() if path.name in STATE_FILES}
    others = {name: path for name, path in parts.items() if path.is_file() and name not in states}
    for copy in copies:
        for name in ["", *folders]:
            os.mkdir(f"{copy}/{name}")
        for name, data in states.items():
            Path(copy, name).write_bytes(data)
        for name, path in others.items():
            os.link(path, f"{copy}/{name}")


def time_listing(store, waiting):
    command = [sys.executable, "-m", "strands.cli", "list", "--json", "--store", store]
    began = time.perf_counter()
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    seconds = time.perf_counter() - began
    if (found := len(json.loads(printed)["items"])) != waiting:
        sys.exit(f"{waiting} sessions are waiting, and the listing has {found}")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--waiting", type=int, default=100)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    warnings.simplefilter("ignore", DeprecationWarning)  # Of FileSessionManager, whose layout is still in wide use.
    slowest = 0.0
    for layout in LAYOUTS:
        with tempfile.TemporaryDirectory() as store:
            fill(store, layout, args.sessions, args.waiting)
            times = [time_listing(store, args.waiting) for _ in range(args.runs)]
        median = statistics.median(times)
        slowest = max(slowest, median)
        spread = f"{min(times):.2f} to {max(times):.2f}"
        print(f"{layout}: {args.sessions} sessions, {args.waiting} waiting: median {median:.2f} s ({spread})")
    if slowest >= TARGET_SECONDS:
        sys.exit(f"That misses the target of {TARGET_SECONDS} s.")


if __name__ == "__main__":
    main()
