"""What is stored of a program that has not ended."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..._base.replay import unique_hex
from ...interrupt._abandon import abandon
from ...interrupt._state import InterruptState

if TYPE_CHECKING:
    from ...types.tools import ToolResult, ToolUse


@dataclass
class Call:
    """One call of a tool from the code."""

    tool_use: ToolUse
    result: ToolResult | None = None


class Progress:
    """Everything that has reached the program from outside.

    A resume runs the code from its first line and feeds it the same things in the same order, so it arrives where it
    was without running any tool. The interpreter's own dump is not used: only its own release can load that, and a
    pause has to outlive an upgrade.

    Attributes:
        seed: Seeds the program's `random`.
        calls: By the number of the wait that each is. Sleeps have numbers too.
        wakeups: The numbers of the waits that have ended, in the order in which the program was told.
        clock: What each look at the clock has shown.
        shown: How many characters of the output have been streamed.
    """

    def __init__(self) -> None:
        self._interrupt_state = InterruptState()
        self.seed = unique_hex()
        self.calls: dict[int, Call] = {}
        self.wakeups: list[int] = []
        self.clock: list[float] = []
        self.shown = 0

    async def abandon_interrupts_async(self, message: str | None = None) -> None:
        await abandon(self._interrupt_state, message)
        self._interrupt_state.deactivate()

    def dump(self) -> dict[str, Any]:
        """Give it as plain data. The calls have the form of a history, from which a refusal tells what was done."""
        # The program may be running on another thread. The lists are copied in this order so that each copy is at
        # least as new as the one that refers to it.
        wakeups = self.wakeups.copy()
        calls = self.calls.copy()
        clock = self.clock.copy()
        requests = [{"toolUse": call.tool_use} for call in calls.values()]
        results = [{"toolResult": call.result} for call in calls.values() if call.result is not None]
        messages = [{"role": "assistant", "content": requests}]
        if results:
            messages.append({"role": "user", "content": results})
        code = {"seed": self.seed, "calls": list(calls), "wakeups": wakeups, "clock": clock, "shown": self.shown}
        return {**self._interrupt_state.stored(), "messages": messages, "code": code}

    def load(self, snapshot: dict[str, Any]) -> None:
        self._interrupt_state.load(snapshot)
        code = snapshot["code"]
        blocks = [block for message in snapshot["messages"] for block in message["content"]]
        requests = [block["toolUse"] for block in blocks if "toolUse" in block]
        results = {block["toolResult"]["toolUseId"]: block["toolResult"] for block in blocks if "toolResult" in block}
        self.calls = {
            number: Call(request, results.get(request["toolUseId"]))
            for number, request in zip(code["calls"], requests, strict=True)
        }
        self.seed = code["seed"]
        self.wakeups = list(code["wakeups"])
        self.clock = list(code["clock"])
        self.shown = code["shown"]
