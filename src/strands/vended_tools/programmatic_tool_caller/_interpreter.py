"""Stepping a program through the Monty interpreter, so that a second run takes the same course as the first."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from typing import Any, Protocol

from ..._base.extras import needs_extra
from ._progress import Progress

with needs_extra("programmatic-tool-caller"):
    import pydantic_monty as monty

# A suspension is one exchange with the interpreter, and a call takes two or three.
_LIMITS: monty.ResourceLimits = {"max_memory": 2**28, "max_feed_duration_secs": 60, "max_suspensions": 10_000}
_CLOCKS = ("time.time", "datetime.now", "date.today")


class Diverged(Exception):
    """A resumed program has not done what it did before the pause."""


class Waits(Protocol):
    """What the program can wait for. Waits are numbered in the order in which the code asks for them."""

    def add_call(self, number: int, function: str, arguments: dict[str, Any]) -> None:
        """Note a call of a tool, or raise `TypeError` into the code."""

    def add_sleep(self, number: int, seconds: float) -> None: ...

    async def next_ended(self, among: list[int]) -> int:
        """Wait until one of these has ended, and give its number."""

    def value_of(self, number: int) -> Any:
        """Give the value of a wait that has ended, or raise `RuntimeError` into the code."""


class Interpreter:
    """One run of a program from its first line. It takes what `progress` holds before it waits for anything new."""

    def __init__(self, progress: Progress, functions: Mapping[str, str], waits: Waits) -> None:
        self._progress = progress
        self._functions = functions
        self._waits = waits
        self._numbers: dict[int, int] = {}  # By the interpreter's id of the call.
        self._waits_begun = 0
        self._wakeups_used = 0
        self._clock_used = 0

    async def run(self, code: str, on_print: Callable[[str, str], None]) -> str | None:
        """Run the code to its end. Give the description of the error that ended it, if one did.

        Raises:
            Diverged: The code has left the course that it took before.
        """
        policy: monty.OSPolicy = {
            "datetime": "call_host",
            "sleep": "call_host",
            "random_start": {"seed": self._progress.seed},
        }
        names = {name: _stand_in(name) for name in self._functions}
        failure = None
        try:
            async with monty.AsyncMonty() as pool, pool.checkout(limits=_LIMITS, os_policy=policy) as session:
                stop = await session.feed_start(code, external_lookup=names, print_callback=on_print)
                while not isinstance(stop, monty.MontyComplete):
                    stop = await self._answer(stop)
        except monty.MontySyntaxError as error:
            failure = f"Syntax error:\n{error.display()}"
        except monty.MontyRuntimeError as error:
            failure = f"Execution error:\n{error.display()}"
        except monty.MontyError as error:
            failure = f"Execution error: {error}"
        return failure

    async def _answer(self, stop: Any) -> Any:
        """Give the interpreter what it has stopped for, and let it run to its next stop."""
        if isinstance(stop, monty.AsyncFutureSnapshot):
            ids = {self._numbers[call_id]: call_id for call_id in stop.pending_call_ids}
            number = await self._wake_up(sorted(ids))
            return await stop.resume({ids[number]: self._outcome_of(number)})
        if isinstance(stop, monty.AsyncFunctionSnapshot):
            if stop.is_os_function and stop.function_name in _CLOCKS:
                return await stop.resume({"return_value": self._read_clock(stop.function_name, *stop.args)})
            if stop.is_os_function and stop.function_name in ("time.sleep", "asyncio.sleep"):
                return await stop.resume(await self._sleep(stop))
            if not stop.is_os_function and stop.function_name in self._functions:
                return await stop.resume(self._call(stop))
        # The interpreter's own answer looks up a name, or raises what Python would for a missing name, module or file.
        return await stop.resume_auto()

    def _call(self, stop: monty.AsyncFunctionSnapshot) -> monty.ExternalResult:
        function = stop.function_name
        if stop.args:
            return {"exception": TypeError(f"A tool takes keyword arguments only: write {function}(key=value)")}
        try:
            self._waits.add_call(self._number_for(stop), function, stop.kwargs)
        except TypeError as error:
            return {"exception": error}
        return {"future": ...}

    async def _sleep(self, stop: monty.AsyncFunctionSnapshot) -> monty.ExternalResult:
        number = self._number_for(stop)
        self._waits.add_sleep(number, stop.args[0])
        if stop.function_name == "asyncio.sleep":
            return {"future": ...}
        await self._wake_up([number])
        return {"return_value": None}

    def _number_for(self, stop: monty.AsyncFunctionSnapshot) -> int:
        self._waits_begun += 1
        self._numbers[stop.call_id] = self._waits_begun
        return self._waits_begun

    async def _wake_up(self, among: list[int]) -> int:
        wakeups = self._progress.wakeups
        if self._wakeups_used == len(wakeups):
            wakeups.append(await self._waits.next_ended(among))
        number = wakeups[self._wakeups_used]
        self._wakeups_used += 1
        if number not in among:
            raise Diverged("it waits for something else")
        return number

    def _outcome_of(self, number: int) -> monty.ExternalSettledResult:
        try:
            return {"return_value": self._waits.value_of(number)}
        except RuntimeError as error:
            return {"exception": error}

    def _read_clock(self, function: str, zone: Any = None) -> Any:
        readings = self._progress.clock
        if self._clock_used == len(readings):
            readings.append(time.time())
        seconds = readings[self._clock_used]
        self._clock_used += 1
        if function == "time.time":
            return seconds
        # The sandbox's local time is UTC.
        moment = datetime.fromtimestamp(seconds, zone or timezone.utc)
        if function == "date.today":
            return moment.date()
        return moment if zone else moment.replace(tzinfo=None)


def _stand_in(name: str) -> Callable[..., None]:
    """Give the value of a tool's name, for code that passes a tool around. Its calls come back under that name."""

    def function(*args: Any, **kwargs: Any) -> None:
        raise NameError(f"{name} cannot be called in this way")

    function.__name__ = name
    return function
