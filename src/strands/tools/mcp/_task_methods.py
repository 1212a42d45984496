"""The methods of `MCPClient` with which a program follows tasks by itself. They need mcp 2.x."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, TypeVar

from ._compat import MCP_V2
from ._link import Link
from ._session import ProgressFnT, Session, ToolCall
from ._tasks import Tasks
from ._trace_context import with_trace_context
from .mcp_tasks import (
    MCPCallToolResult,
    MCPCancelTaskResult,
    MCPCreateTaskResult,
    MCPGetTaskResult,
    MCPInputResponses,
    MCPUpdateTaskResult,
    TasksConfig,
)

T = TypeVar("T")


class TaskMethods:
    """Each raises `RuntimeError`, before it sends anything, unless both sides have agreed on the tasks extension."""

    _link: Link
    _tasks_config: TasksConfig | None
    _progress_callback: ProgressFnT | None

    async def submit_tool_async(
        self,
        name: str,
        arguments: dict[str, Any] | None = None,
        read_timeout_seconds: timedelta | None = None,
        meta: dict[str, Any] | None = None,
        progress_callback: ProgressFnT | None = None,
    ) -> MCPCallToolResult | MCPCreateTaskResult:
        """Call a tool without waiting for the task that the server may make of it.

        Args:
            name: The server's name for the tool.
            arguments: The tool's input.
            read_timeout_seconds: Replaces the `request_timeout` of `tasks_config`.
            meta: The request's `_meta`.
            progress_callback: Replaces the client's `progress_callback`.

        Raises:
            RuntimeError: The client has no `tasks_config` or no mcp 2.x, or the server does not offer tasks.
        """
        on_progress = progress_callback or self._progress_callback
        call = ToolCall(name, arguments, read_timeout_seconds, with_trace_context(meta), on_progress)
        reply: MCPCallToolResult | MCPCreateTaskResult = await self._with_tasks(lambda tasks: tasks.submit(call))
        return reply

    async def get_task_async(self, task_id: str, read_timeout_seconds: timedelta | None = None) -> MCPGetTaskResult:
        """Ask where a task stands.

        Args:
            task_id: From the handle that `submit_tool_async` returned.
            read_timeout_seconds: Replaces the `request_timeout` of `tasks_config`.

        Raises:
            RuntimeError: The client has no `tasks_config` or no mcp 2.x, or the server does not offer tasks.
        """
        reply: MCPGetTaskResult = await self._with_tasks(
            lambda tasks: tasks.get(_checked(task_id), read_timeout_seconds)
        )
        return reply

    async def update_task_async(
        self, task_id: str, input_responses: MCPInputResponses, read_timeout_seconds: timedelta | None = None
    ) -> MCPUpdateTaskResult:
        """Answer a task's `input_requests`, under the same keys.

        Args:
            task_id: From the handle that `submit_tool_async` returned.
            input_responses: An answer, such as an `ElicitResult`, for each key.
            read_timeout_seconds: Replaces the `request_timeout` of `tasks_config`.

        Raises:
            TypeError: `input_responses` is not a dict.
            RuntimeError: The client has no `tasks_config` or no mcp 2.x, or the server does not offer tasks.
        """
        if not isinstance(input_responses, dict):
            raise TypeError("input_responses must be a dictionary")
        reply: MCPUpdateTaskResult = await self._with_tasks(
            lambda tasks: tasks.update(_checked(task_id), input_responses, read_timeout_seconds)
        )
        return reply

    async def cancel_task_async(
        self, task_id: str, read_timeout_seconds: timedelta | None = None
    ) -> MCPCancelTaskResult:
        """Ask the server to stop a task.

        Args:
            task_id: From the handle that `submit_tool_async` returned.
            read_timeout_seconds: Replaces the `request_timeout` of `tasks_config`.

        Raises:
            RuntimeError: The client has no `tasks_config` or no mcp 2.x, or the server does not offer tasks.
        """
        reply: MCPCancelTaskResult = await self._with_tasks(
            lambda tasks: tasks.cancel(_checked(task_id), read_timeout_seconds)
        )
        return reply

    def submit_tool_sync(
        self,
        name: str,
        arguments: dict[str, Any] | None = None,
        read_timeout_seconds: timedelta | None = None,
        meta: dict[str, Any] | None = None,
        progress_callback: ProgressFnT | None = None,
    ) -> MCPCallToolResult | MCPCreateTaskResult:
        """Like `submit_tool_async`, for sync code.

        Args:
            name: The server's name for the tool.
            arguments: The tool's input.
            read_timeout_seconds: Replaces the `request_timeout` of `tasks_config`.
            meta: The request's `_meta`.
            progress_callback: Replaces the client's `progress_callback`.

        Raises:
            RuntimeError: The client has no `tasks_config` or no mcp 2.x, or the server does not offer tasks.
        """
        return self._link.wait_for(
            lambda: self.submit_tool_async(name, arguments, read_timeout_seconds, meta, progress_callback)
        )

    def get_task_sync(self, task_id: str, read_timeout_seconds: timedelta | None = None) -> MCPGetTaskResult:
        """Like `get_task_async`, for sync code.

        Args:
            task_id: From the handle that `submit_tool_async` returned.
            read_timeout_seconds: Replaces the `request_timeout` of `tasks_config`.

        Raises:
            RuntimeError: The client has no `tasks_config` or no mcp 2.x, or the server does not offer tasks.
        """
        return self._link.wait_for(lambda: self.get_task_async(task_id, read_timeout_seconds))

    def update_task_sync(
        self, task_id: str, input_responses: MCPInputResponses, read_timeout_seconds: timedelta | None = None
    ) -> MCPUpdateTaskResult:
        """Like `update_task_async`, for sync code.

        Args:
            task_id: From the handle that `submit_tool_async` returned.
            input_responses: An answer, such as an `ElicitResult`, for each key.
            read_timeout_seconds: Replaces the `request_timeout` of `tasks_config`.

        Raises:
            TypeError: `input_responses` is not a dict.
            RuntimeError: The client has no `tasks_config` or no mcp 2.x, or the server does not offer tasks.
        """
        return self._link.wait_for(lambda: self.update_task_async(task_id, input_responses, read_timeout_seconds))

    def cancel_task_sync(self, task_id: str, read_timeout_seconds: timedelta | None = None) -> MCPCancelTaskResult:
        """Like `cancel_task_async`, for sync code.

        Args:
            task_id: From the handle that `submit_tool_async` returned.
            read_timeout_seconds: Replaces the `request_timeout` of `tasks_config`.

        Raises:
            RuntimeError: The client has no `tasks_config` or no mcp 2.x, or the server does not offer tasks.
        """
        return self._link.wait_for(lambda: self.cancel_task_async(task_id, read_timeout_seconds))

    async def _with_tasks(self, operation: Callable[[Tasks], Awaitable[T]]) -> T:
        async def work(session: Session) -> T:
            if not MCP_V2 or self._tasks_config is None:
                raise RuntimeError("task operations need mcp 2.x and MCPClient(tasks_config={...})")
            tasks = Tasks(session, self._tasks_config)
            if not tasks.extension_agreed:
                raise RuntimeError("this MCP server does not offer the tasks extension")
            return await operation(tasks)

        return await self._link.request(work)


def _checked(task_id: str) -> str:
    if not task_id:
        raise ValueError("task_id must not be empty")
    return task_id
