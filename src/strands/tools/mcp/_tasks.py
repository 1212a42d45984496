"""Follows a task to its result: by the tasks extension on mcp 2.x, and by revision 2025-11-25 on 1.x."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from typing import Any, ClassVar

from pydantic import BaseModel

from ._compat import MCP_V2, MCPError, field, read_timeout
from ._errors import CallTimedOut, describe
from ._requests import Requests
from ._session import Session, ToolCall, as_courtesy, types
from .mcp_tasks import (
    DEFAULT_TASK_CONFIG,
    MCPCancelTaskResult,
    MCPCreateTaskResult,
    MCPGetTaskResult,
    MCPUpdateTaskResult,
    TasksConfig,
)

_EXTENSION = "io.modelcontextprotocol/tasks"
_SHORTEST_POLL_SECONDS = 0.01
_UNTIL_RUN_GIVES_UP = timedelta(days=30)  # `run` has the real limit, which leaves out the time that a person takes.


class _TaskRequest(BaseModel):
    name_param: ClassVar[str] = "taskId"  # Becomes the Mcp-Name header, by which gateways route.

    method: str
    params: dict[str, Any]


class Tasks:
    """The requests about tasks on one session."""

    def __init__(self, session: Session, config: TasksConfig) -> None:
        self._session = session
        self._config: TasksConfig = {**DEFAULT_TASK_CONFIG, **config}

    @staticmethod
    def session_options(config: TasksConfig) -> dict[str, Any]:
        """Return the keywords with which a session offers to take task handles."""
        if not MCP_V2:
            return {}
        from mcp.client.extension import ClaimContext, ResultClaim

        async def resolve(handle: MCPCreateTaskResult, context: ClaimContext) -> Any:
            return await Tasks(Session(context.session, Requests(None)), config).follow(handle)

        claim = ResultClaim(result_type="task", model=MCPCreateTaskResult, resolve=resolve)
        return {"extensions": {_EXTENSION: {}}, "result_claims": {_EXTENSION: [claim]}}

    @property
    def extension_agreed(self) -> bool:
        return self._session.stateless and _EXTENSION in (self._session.capabilities.extensions or {})

    def applies_to(self, listed_tool: Any) -> bool:
        """Tell whether a call of this tool, as the server listed it, may become a task."""
        if MCP_V2:
            return self.extension_agreed
        offer = self._session.capabilities
        for step in ("tasks", "requests", "tools", "call"):
            offer = getattr(offer, step, None)
        return offer is not None and field(field(listed_tool, "execution"), "task_support") in ("optional", "required")

    async def submit(self, call: ToolCall) -> Any:
        """Send the call once, and return its result or the task that it became."""
        timeout = call.timeout or self._config["request_timeout"]
        if MCP_V2:
            return await self._session.call_tool(replace(call, timeout=timeout))
        lifetime = {"ttl": self._config["ttl"] // timedelta(milliseconds=1)}
        params = {"name": call.name, "arguments": call.arguments or {}, "task": lifetime}
        if call.meta:
            params["_meta"] = call.meta
        return (await self._send("tools/call", params, types.CreateTaskResult, timeout)).task

    async def get(self, task_id: str, timeout: timedelta | None = None) -> Any:
        shape = MCPGetTaskResult if MCP_V2 else types.GetTaskResult
        state = await self._send("tasks/get", {"taskId": task_id}, shape, timeout)
        if field(state, "task_id") != task_id:
            raise RuntimeError(f"asked about task {task_id!r}, the MCP server answered about another")
        return state

    async def update(self, task_id: str, responses: dict[str, Any], timeout: timedelta | None = None) -> Any:
        params = {"taskId": task_id, "inputResponses": {key: _on_wire(value) for key, value in responses.items()}}
        return await self._send("tasks/update", params, MCPUpdateTaskResult, timeout)

    async def cancel(self, task_id: str, timeout: timedelta | None = None) -> Any:
        shape = MCPCancelTaskResult if MCP_V2 else types.CancelTaskResult
        return await self._send("tasks/cancel", {"taskId": task_id}, shape, timeout)

    async def run(self, call: ToolCall) -> Any:
        """Call a tool and wait for its result. The call's timeout covers the whole task."""
        limit = (call.timeout or self._config["poll_timeout"]).total_seconds()
        started = asyncio.get_running_loop().time()
        handle = await self.submit(
            replace(call, timeout=min(timedelta(seconds=limit), self._config["request_timeout"]))
        )
        if isinstance(handle, types.CallToolResult):
            return handle
        task_id = field(handle, "task_id")
        remaining = started + limit - asyncio.get_running_loop().time()
        try:
            return await self._session.requests.within(remaining, self.follow(handle))
        except BaseException as error:
            await as_courtesy(self.cancel(task_id))
            if isinstance(error, CallTimedOut):
                raise CallTimedOut(f"Task {task_id} timed out after {limit} seconds") from None
            if isinstance(error, MCPError):  # The server refused a request about the task, and not the task itself.
                raise RuntimeError(f"could not follow task {task_id}: {describe(error)}") from error
            raise

    async def follow(self, handle: Any) -> Any:
        """Poll until the task has ended, and answer its questions on the way."""
        task_id = field(handle, "task_id")
        answered: set[str] = set()
        while (state := await self.get(task_id)).status not in ("completed", "failed", "cancelled"):
            if state.status == "input_required":
                if not MCP_V2:  # There the questions come as requests, while this one stays open.
                    return await self._payload(task_id, _UNTIL_RUN_GIVES_UP)
                # A server may go on listing a question for a while after it has its answer.
                if new := {key: request for key, request in state.input_requests.items() if key not in answered}:
                    await self.update(task_id, await self._session.answer(new))
                    answered.update(new)
            await asyncio.sleep(self._pause(state))
        if state.status == "completed":
            return state.result if MCP_V2 else await self._payload(task_id, None)
        reasons = [state.error.message if MCP_V2 and state.error else None, field(state, "status_message")]
        return _failure(": ".join(dict.fromkeys(filter(None, reasons))) or f"Task {task_id} {state.status}")

    async def _payload(self, task_id: str, timeout: timedelta | None) -> Any:
        return await self._send("tasks/result", {"taskId": task_id}, types.CallToolResult, timeout)

    def _pause(self, state: Any) -> float:
        suggested = state.poll_interval_ms if MCP_V2 else state.pollInterval
        seconds: float = self._config["poll_interval"].total_seconds() if suggested is None else suggested / 1000
        return max(seconds, _SHORTEST_POLL_SECONDS)

    async def _send(self, method: str, params: dict[str, Any], shape: Any, timeout: timedelta | None) -> Any:
        limit = read_timeout(timeout or self._config["request_timeout"])
        return await self._session.raw.send_request(_TaskRequest(method=method, params=params), shape, limit)


def _on_wire(response: Any) -> Any:
    if isinstance(response, BaseModel):
        return response.model_dump(mode="json", by_alias=True, exclude_none=True)
    return response


def _failure(reason: str) -> Any:
    return types.CallToolResult.model_validate({"isError": True, "content": [{"type": "text", "text": reason}]})
