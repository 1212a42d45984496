"""What the zero-latency models say and the tools do, with the counts that show the work was done."""

from __future__ import annotations

import json
from collections.abc import Iterable

PROMPT = "Go."
WORD = "word "
DEPTH = 3


class WorkNotDone(Exception):
    pass


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise WorkNotDone(f"{what}: expected {wanted!r:.200}, found {found!r:.200}")


class Script:
    """Asks for `width` tool calls in each of `cycles` turns, answers, and starts over. It never reads the history."""

    def __init__(self, cycles: int = 0, *, width: int = 1, deltas: int = 1, tool: str = "add") -> None:
        self.cycles, self.width = cycles, width
        self.call(tool, {"a": 1, "b": 2} if tool.startswith("add") else {"input": PROMPT})
        self.words = [WORD] * deltas
        self.answer = WORD * deltas
        self.turns = 0

    def call(self, tool: str, arguments: dict[str, object]) -> None:
        self.tool, self.arguments, self.arguments_json = tool, arguments, json.dumps(arguments)

    def next_turn(self) -> tuple[Iterable[str], list[str]]:
        """Return the turn's text deltas and the ids of its tool calls."""
        self.turns += 1
        if self.turns % (self.cycles + 1) == 0:
            return self.words, []
        return (), [f"{self.tool}_{self.turns}_{place}" for place in range(self.width)]


class Tools:
    """The same tool as a coroutine and as a plain function."""

    def __init__(self) -> None:
        self.runs = 0

        async def add(a: int, b: int) -> int:
            """Add two numbers."""
            self.runs += 1
            return a + b

        def add_sync(a: int, b: int) -> int:
            """Add two numbers."""
            self.runs += 1
            return a + b

        self.add, self.add_sync = add, add_sync


class Team:
    """A top agent and `DEPTH` agents below it. Each calls the next, and the last calls `add`, which needs approval."""

    def __init__(self) -> None:
        self.tools = Tools()
        self.leaf = Script(1)
        self.callers = [Script(1, tool=f"level{level}") for level in range(DEPTH, 0, -1)]

    def check(self, rounds: int) -> None:
        expect("approved tool runs", self.tools.runs, rounds)
        expect("model calls", [script.turns for script in (self.leaf, *self.callers)], [2 * rounds] * (DEPTH + 1))
