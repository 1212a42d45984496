"""The calls that a program makes, each run as the agent would run a call of the model's."""

from __future__ import annotations

import asyncio
import contextlib
import json
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from ..._base.codec import digest_of, dumps, json_form
from ...interrupt._question import Halt
from ...tools._call import ToolCall
from ._batch_hooks import passes_batch_hooks, record_key
from ._interpreter import Diverged
from ._progress import Call, Progress

if TYPE_CHECKING:
    from ...tools._call_site import CallSite
    from ...types.tools import ToolResult

_MOST_AT_ONCE = 10


class Blocked(Exception):
    """All that the program waits for is waiting for answers."""


class Calls:
    """The waits of one run of a program. Nothing starts until the program waits, so a replay starts nothing twice."""

    def __init__(
        self, site: CallSite, progress: Progress, functions: Mapping[str, str], tool_timeout: float | None
    ) -> None:
        self._site = site
        self._progress = progress
        self._functions = functions
        self._tool_timeout = tool_timeout
        self._room = asyncio.Semaphore(_MOST_AT_ONCE)
        self._sleeps: dict[int, float] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._in_tool: set[int] = set()
        self._is_closing = False
        self._failure: BaseException | None = None

    def add_call(self, number: int, function: str, arguments: dict[str, Any]) -> None:
        name = self._functions[function]
        arguments = json_form(arguments)  # Hooks and approvers see what a model could have sent.
        call = Call({"toolUseId": f"code_{self._progress.seed[:12]}_{number}", "name": name, "input": arguments})
        earlier = self._progress.calls.setdefault(number, call)
        if earlier is not call and digest_of(earlier.tool_use) != digest_of(call.tool_use):
            raise Diverged(f"it calls {name} with other arguments, or in another place")

    def add_sleep(self, number: int, seconds: float) -> None:
        self._sleeps[number] = seconds

    async def next_ended(self, among: list[int]) -> int:
        """Start whichever of these waits has not started, and give the first that ends.

        Raises:
            Blocked: None of them will end without an answer, or a call has raised what `close` will raise.
        """
        for number in among:
            if number not in self._tasks and not self._has_ended(number):
                work = asyncio.sleep(self._sleeps[number]) if number in self._sleeps else self._run(number)
                self._tasks[number] = asyncio.ensure_future(work)
        while self._failure is None:
            if (ended := next(filter(self._has_ended, among), None)) is not None:
                return ended
            running = [self._tasks[number] for number in among if not self._tasks[number].done()]
            if not running or self._only_sleeps_beside_a_question(among):
                raise Blocked
            await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        raise Blocked

    def value_of(self, number: int) -> Any:
        if number in self._sleeps:
            return None
        call = self._progress.calls[number]
        if call.result is None:
            raise Diverged("it makes a call where it had slept")
        return _value_in(call.tool_use["name"], call.result)

    async def close(self, *, cut_off: bool) -> None:
        """Start nothing more, and wait for the calls that are in a tool. With `cut_off`, cancel those instead.

        A call that somebody has approved is never cut off, since it would then be unknown whether it had its effect.

        Raises:
            BaseException: What a hook or the session raised during a call.
        """
        self._is_closing = True
        for number, task in self._tasks.items():
            if number not in self._in_tool or (cut_off and not self._was_asked_about(number)):
                task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        if self._failure is not None:
            raise self._failure

    async def cancel(self) -> None:
        """Cancel every call, since the run itself is being cancelled."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def give_up_unfinished(self) -> list[str]:
        """Close the calls that have no result, and give the names of their tools."""
        unfinished = [number for number, call in self._progress.calls.items() if call.result is None]
        for number in unfinished:
            await self._tool_call(number).refuse("The code had ended before this call did.")
        return sorted({self._progress.calls[number].tool_use["name"] for number in unfinished})

    def _has_ended(self, number: int) -> bool:
        task = self._tasks.get(number)
        if task is not None and not task.done():
            return False
        return task is not None if number in self._sleeps else self._progress.calls[number].result is not None

    def _only_sleeps_beside_a_question(self, among: list[int]) -> bool:
        """A loop that sleeps until a gated call returns would keep the question from ever being asked."""
        calls = [self._tasks[number] for number in among if number not in self._sleeps]
        return bool(calls) and all(task.done() for task in calls)

    def _was_asked_about(self, number: int) -> bool:
        records = self._site.run.state.records
        return any(key in records and records[key].questions for key in (str(number), record_key(str(number))))

    def _tool_call(self, number: int) -> ToolCall:
        call = self._progress.calls[number]
        idempotency_key = f"{self._progress.seed}:{number}"
        return ToolCall(self._site, call.tool_use, str(number), idempotency_key, partial(_keep_result, call))

    async def _run(self, number: int) -> None:
        call = self._tool_call(number)
        async with self._room:
            if self._is_closing or self._failure is not None:
                return
            self._in_tool.add(number)
            try:
                if await passes_batch_hooks(self._site, call):
                    await self._run_in_time(call)
            except (Exception, Halt) as error:
                call.error = error
            self._failure = self._failure or call.error

    async def _run_in_time(self, call: ToolCall) -> None:
        # `wait_for` would take a `TimeoutError` from a hook for its own.
        task = asyncio.ensure_future(call.run())
        try:
            in_time, _ = await asyncio.wait([task], timeout=self._tool_timeout)
        finally:
            if task.cancel():
                await asyncio.wait([task])
        if not task.cancelled():
            task.result()
        elif in_time:
            await call.refuse("It was cancelled from within.")
        if not in_time and call.result is None:
            await call.refuse(
                f"It timed out after {self._tool_timeout:g} seconds, and may still be running.", "unknown"
            )
            await self._site.run.commit()


def _keep_result(call: Call, finished: ToolCall) -> None:
    call.result = finished.result


def _value_in(name: str, result: ToolResult) -> Any:
    """Give what the code gets for a result: data where the tool gave data or JSON text, and otherwise text."""
    blocks = [block for block in result["content"] if "text" in block or "json" in block]
    text = "\n".join(block["text"] if "text" in block else dumps(json_form(block["json"])) for block in blocks)
    if result["status"] == "error":
        raise RuntimeError(f"Tool {name!r} error: {text or 'it gave no reason'}")
    # Data is given in its stored form, so that a run after a restart sees the same values.
    if (structured := result.get("structuredContent")) is not None:
        return json_form(structured)
    if len(blocks) == 1 and "json" in blocks[0]:
        return json_form(blocks[0]["json"])
    if len(blocks) == 1 and text.startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            return json.loads(text)
    return text
