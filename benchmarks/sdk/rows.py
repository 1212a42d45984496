"""What each row does, and what the server and the tool answer."""

from __future__ import annotations

from typing import NamedTuple

VENDORS = {"bedrock": "Bedrock", "openai": "OpenAI", "anthropic": "Anthropic"}
MODEL_IDS = {
    "bedrock": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    "openai": "gpt-4.1",
    "anthropic": "claude-sonnet-4-6",
}
MAX_TOKENS = 1024
WORD = "word "
RESULT = "0123456789" * 100


class Row(NamedTuple):
    title: str
    targets: tuple[float, ...] = ()  # How many times less CPU than strands-agents we aim for, by vendor.
    cycles: int = 1
    deltas: int = 20
    gap_ms: int = 0  # How long the server waits before each event.
    streams: int = 0  # This many async calls at once. With none, the row is one sync call.
    rebuilds: bool = False

    @property
    def prompt(self) -> str:
        """The server reads its script from the prompt, so one server and one address serve every row."""
        return f"Script {self.cycles} {self.deltas} {self.gap_ms}"

    @property
    def answer(self) -> str:
        return WORD * self.deltas

    def target(self, vendor: str) -> float | None:
        return dict(zip(VENDORS, self.targets, strict=False)).get(vendor)


ROWS = {
    "start": Row("New process to first answer", (1.4, 1.4, 1.4)),
    "fresh": Row("A new model and agent for each request, one cycle", (5, 8, 4), rebuilds=True),
    "kept": Row("A kept agent, one cycle", (1.5, 12, 2)),
    "long": Row("A run of 100 cycles", (4, 10, 3), cycles=100),
    "deltas": Row("2,000 deltas", (1.5, 1.4, 1.5), cycles=0, deltas=2000),
    "streams": Row("200 slow streams on one event loop", cycles=0, gap_ms=20, streams=200),
}


class Lookup:
    """The one tool, which counts its runs."""

    def __init__(self) -> None:
        self.runs = 0

        def lookup(key: str) -> str:
            """Look up a record."""
            self.runs += 1
            return RESULT

        self.function = lookup
