"""Background tasks as an agent sees them: a plugin with the management tool, and what its invocations call."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextvars
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Any, Literal

from .._base.waiting import running_loop
from ..hooks.events import AgentInitializedEvent
from ..hooks.registry import HookOrder
from ..interrupt._question import Halt
from ..middleware.stages import InvokeModelContext, InvokeModelStage
from ..plugins.plugin import Plugin
from ..tools._call_site import find_tool
from ..tools.decorator import tool
from . import _event_loop as event_loop
from ._board import Board
from ._keeper import Keeper
from ._policy import Policy
from ._services import Services
from ._supervisor import Supervisor

if TYPE_CHECKING:
    from ..agent.agent import Agent
    from ..event_loop._steps import Loop, Stop
    from ..interrupt._resume import Resumable
    from ._config import BackgroundTasksConfig

_SECONDS_TO_STORE_A_CANCEL = 5


def manages_tasks(candidate: object) -> bool:
    """Tell whether this is the tool with which a model lists and cancels the tasks of some agent."""
    function = getattr(candidate, "__wrapped__", None)
    return isinstance(getattr(function, "__self__", None), BackgroundTasks)


class BackgroundTasks(Plugin):
    """The background tasks of one agent."""

    name = "strands:background-tasks"

    def __init__(self, config: BackgroundTasksConfig | Literal[True], new_run: Callable[[Agent], Any]) -> None:
        """`new_run` makes an invocation of the agent that has not begun."""
        super().__init__()
        self._policy = Policy({} if config is True else config)
        self._new_run = new_run

    def init_agent(self, agent: Agent) -> None:
        name = self._policy.manage_tool_name
        tools = agent.tool_registry.registry
        if manages_tasks(tools.get(name)):
            del tools[name]  # The agent was built from the tools of another, whose tasks are not its own.
        if name in tools:
            raise ValueError(f"manage_tool_name=<{name}> | tool already registered. Choose another name for either.")
        self._policy.check(tools.values())
        self._board = Board(agent)
        self._keeper = Keeper(self._board, self._new_run)
        self._services = Services(self._policy, self._board, self._keeper)
        agent.tool_registry.register_tool(tool(name=name)(self._manage))
        agent.add_middleware(InvokeModelStage.Input, self._offer_choice)
        agent.add_hook(lambda event: self.load(), AgentInitializedEvent, order=HookOrder.SDK_LAST)

    def serving(self, run: Resumable[Any], prompt: Any) -> AbstractAsyncContextManager[None]:
        """Wrap the whole work of an invocation."""
        return self._keeper.serving(run, prompt)

    async def drive(self, loop: Loop, *, continuing: bool) -> Stop:
        """Run the agent's loop."""
        supervisor = Supervisor(self._services, has_tasks=loop.run is self._keeper.run)
        return await supervisor.drive(loop, continuing=continuing)

    @asynccontextmanager
    async def lending_lease(self, run: Resumable[Any]) -> AsyncIterator[None]:
        """Wrap an invocation that only changes the agent's records, as giving up its pause does."""
        try:
            async with self._keeper.serving(run, []):
                yield
        except Halt as halt:
            raise halt.error or halt from None
        finally:
            await run.release_session()

    async def close_step(self, run: Resumable[Any], message: str) -> None:
        """End the tasks whose questions are part of a pause that is being given up."""
        for task in self._board.tasks:
            if task.key in run.state.records:
                await self._keeper.give_up(run, task, message, "abandoned")

    def cancel_all(self) -> None:
        """Cancel each unfinished task, from any thread. Between calls of the agent, wait until that is stored."""
        unfinished = [task for task in self._board.tasks if not task.has_ended]
        for task in unfinished:
            self._board.cancel(task)
        if not unfinished:
            return
        loop = event_loop.shared_loop()
        store = self._keeper.store_news(self._board.agent, may_claim=True)
        stored = contextvars.Context().run(asyncio.run_coroutine_threadsafe, store, loop)
        if running_loop() is not loop and self._keeper.run is None:
            # The wait has a limit because the store may need the event loop that this thread is blocking.
            concurrent.futures.wait([stored], _SECONDS_TO_STORE_A_CANCEL)

    def refuse_snapshot_if_running(self) -> None:
        if self._board.has_running:
            raise RuntimeError(
                "Cannot load a snapshot while background tasks are running. Wait for them, or call "
                "cancel(cancel_background_tasks=True) first."
            )

    def load(self) -> None:
        """Take the tasks from the agent's state."""
        self._board.load()

    def _offer_choice(self, context: InvokeModelContext) -> InvokeModelContext:
        offered = []
        for spec in context.tool_specs:
            found = find_tool(context.agent, spec["name"])
            if found is not None:
                self._policy.check([found])  # It may have been registered since the agent was built.
            offered.append(spec if found is None else self._policy.offer(found, spec))
        return context.replace(tool_specs=offered)

    async def _manage(self, mode: Literal["list", "get", "cancel"], task_id: str | None = None) -> dict[str, Any]:
        """See or stop your background tasks. Each result comes to you unasked, as a `get`, so never poll.

        Args:
            mode: "list" shows every task, "get" shows one, and "cancel" stops one.
            task_id: The task to get or cancel, as its receipt named it.
        """
        tasks = {task.id: task for task in self._board.tasks}
        content: list[Any]
        if mode == "list":
            rows = [{key: task.summary[key] for key in ("task_id", "tool_name", "status")} for task in tasks.values()]
            content = [{"json": {"tasks": rows}}]
        elif not task_id:
            raise TypeError(f"Task ID is required to {mode} a task. Pass task_id.")
        elif task_id not in tasks:
            raise LookupError(f"Background task {task_id!r} was not found. You may have been given its result already.")
        elif mode == "get":
            content = tasks[task_id].report()
        else:
            self._board.cancel(tasks[task_id])
            content = [{"json": {"task_id": task_id, "status": tasks[task_id].status}}]
        return {"status": "success", "content": content}
