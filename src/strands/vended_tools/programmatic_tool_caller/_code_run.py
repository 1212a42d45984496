"""One run of a program, as a child that the calling tool's journal keeps."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..._base.cancel import CancelToken, Stopped, until_cancelled
from ..._base.codec import copy_tree
from ..._base.flow import hand_out
from ...interrupt._abandon import work_done_inside
from ...interrupt._child import Runnable
from ...interrupt._question import Halt, Interrupt
from ...interrupt._records import CallRecord, ChildRecord
from ...tools._call_site import CallSite
from ...types.exceptions import ReplayError
from ._calls import Blocked, Calls
from ._interpreter import Diverged, Interpreter
from ._progress import Progress

if TYPE_CHECKING:
    from ...types.tools import ToolContext

_MOST_CHARACTERS = 200_000


@dataclass
class Ending:
    """The tool's result, or else the questions on which the program has paused."""

    result: dict[str, Any] = field(default_factory=dict)
    questions: list[Interrupt] = field(default_factory=list)


class CodeRun(Runnable[Progress, Ending]):
    """The pause happens out here, while the interpreter is stopped. So no `except` or `finally` in the code sees it.

    Attributes:
        results_go_to_code: Tells hooks that shorten results for the model to leave those of this run whole.
    """

    results_go_to_code = True

    def __init__(
        self,
        name: str,
        code: str,
        tool_context: ToolContext,
        functions: Mapping[str, str],
        timeout: float | None,
        tool_timeout: float | None,
    ) -> None:
        agent = tool_context.agent
        progress = Progress()
        super().__init__(progress, name, progress._interrupt_state, agent.hooks, CancelToken())
        self.invocation_state = tool_context.invocation_state
        site = CallSite(
            _OnBehalfOf(self, agent),  # type: ignore[arg-type]
            getattr(agent, "_middleware_registry", None),
            self.invocation_state,
            tool_context.invocation_context,
        )
        self._calls = Calls(site, progress, functions, tool_timeout)
        self._code = code
        self._functions = functions
        self._timeout = timeout
        self._output = ""
        self._news = asyncio.Event()

    async def work(self, prompt: Any) -> Ending:
        if not await self.accept(prompt):
            self.begin_afresh()
            self.mark_begun()
        try:
            return await self._run_code()
        finally:
            await self._calls.cancel()

    async def _run_code(self) -> Ending:
        try:
            failure = await until_cancelled(self._interpret(), self.signal)
        except Blocked:
            await self._calls.close(cut_off=False)
            if not self.signal.is_set():
                self.mark_paused()
                return Ending(questions=self.state.open_questions())
            failure = self._after_cancel()
        except Stopped:
            await self._calls.close(cut_off=False)  # As in a batch, only a forced cancel ends a running tool.
            failure = self._after_cancel()
        except Diverged as divergence:
            failure = f"Execution error: after a pause the code did not repeat itself ({divergence}), and was stopped."
        await self._calls.close(cut_off=True)
        return await self._conclude(failure)

    def _after_cancel(self) -> str:
        if self.policy.keeps_step_open:
            raise Halt(None)  # The same answers are to continue this program.
        return "Execution cancelled."

    async def _interpret(self) -> str | None:
        """Run the interpreter, and stream what it prints. Give the description of its error, if any."""
        loop = asyncio.get_running_loop()

        def on_print(stream: str, text: str) -> None:
            self._output += text[: _MOST_CHARACTERS + 1 - len(self._output)]
            loop.call_soon_threadsafe(self._news.set)

        task = loop.create_task(Interpreter(self.host, self._functions, self._calls).run(self._code, on_print))
        task.add_done_callback(lambda _: self._news.set())
        timer = None if self._timeout is None else loop.call_later(self._timeout, task.cancel)
        try:
            while not task.done():
                await self._news.wait()
                self._news.clear()
                await self._show_output()
            await self._show_output()
        finally:
            if timer is not None:
                timer.cancel()
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        return f"Execution error: timed out after {self._timeout:g} seconds." if task.cancelled() else task.result()

    async def _show_output(self) -> None:
        if text := self._output[self.host.shown : _MOST_CHARACTERS]:
            self.host.shown += len(text)
            await hand_out({"type": "print", "text": text})

    async def _conclude(self, failure: str | None) -> Ending:
        # This is read before the unfinished calls get their error results.
        done = self._work_done()
        unfinished = await self._calls.give_up_unfinished()
        self.state.deactivate()
        if unfinished and failure is None:
            failure = (
                f"Execution error: the code ended with calls to {', '.join(map(repr, unfinished))} unfinished and "
                "they were given up. Await every call, and catch errors inside each branch of a gather."
            )
        printed = _shortened(self._output)
        if failure is None:
            return Ending({"status": "success", "content": [{"text": printed or "(no output)"}]})
        texts = ["\n\n".join(filter(None, [printed, _shortened(failure)]))]
        if done:  # The model would otherwise mend the code and run all of it again.
            texts.append(_shortened("\n".join(["This had already been done:", *done])))
        return Ending({"status": "error", "content": [{"text": text} for text in texts]})

    def _work_done(self) -> list[str]:
        record = CallRecord()
        record.journal.append(ChildRecord(snapshot=self.collect()))
        return work_done_inside(record)

    # What the pause mechanism asks of a runnable.

    @property
    def identity(self) -> list[str]:
        return ["code", self.name]

    def capture(self) -> dict[str, Any]:
        return self.host.dump()

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.host.load(snapshot)

    def dump_result(self, result: Ending) -> dict[str, Any]:
        return result.result

    async def replay(self, recorded: dict[str, Any], live: Ending | None) -> Ending:
        return Ending(copy_tree(recorded))

    def questions_in(self, result: Ending) -> list[Interrupt]:
        return result.questions

    async def close_step(self, message: str | None) -> None:
        await self._calls.give_up_unfinished()

    def replay_error(self, message: str) -> Exception:
        return ReplayError(message)


class _OnBehalfOf:
    """The run as its calls see it. Its host is the agent, which hooks, middleware and tools expect to be given."""

    def __init__(self, run: CodeRun, agent: Any) -> None:
        vars(self).update(_run=run, host=agent)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._run, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._run, name, value)


def _shortened(text: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        return f"{text[:_MOST_CHARACTERS]}\n[truncated: only the first {_MOST_CHARACTERS} characters are shown]"
    return text.strip()
