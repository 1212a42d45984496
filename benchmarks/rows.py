"""The rows of the comparison."""

from __future__ import annotations

from typing import NamedTuple


class Row(NamedTuple):
    title: str
    target: float | None  # How many times less CPU than strands-agents we aim for.
    entry: str = "ask"  # The side's function; "process" starts a new interpreter.
    cycles: int = 0
    width: int = 1
    deltas: int = 1
    tool: str = "add"
    layout: str | None = None  # Of the session on disk. Peers have one way, which stands against "snapshot".

    @property
    def units(self) -> int:
        """What one run's time is divided by."""
        return max(self.cycles, 1)


ROWS = {
    "start": Row("New process to first answer, one tool", 3, "process"),
    "call": Row("One call, no tools", 3),
    "cycle20": Row("A tool cycle, in a run of 20", 8, cycles=20),
    "cycle200": Row("A tool cycle, in a run of 200", 50, cycles=200),
    "stream": Row("Streaming 10,000 deltas", 4, "stream", deltas=10_000),
    "parallel": Row("100 parallel async tools", 4, cycles=1, width=100),
    "pause": Row("Pause and resume, three levels deep", 5, "nest"),
    "pause-disk": Row("The same on disk", 1, "nest", layout="snapshot"),
    "pause-records": Row("The same with FileSessionManager", None, "nest", layout="records"),
    "sync-tool": Row("A sync tool's cycle, in a run of 20", None, cycles=20, tool="add_sync"),
    "sync-call": Row("One sync call, no tools", None, "ask_sync"),
    "sync-both": Row("One sync call with one sync tool cycle", None, "ask_sync", cycles=1, tool="add_sync"),
}
