"""Tool calls that no model asked for, and that cannot pause: `agent.tool.name(...)`."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from .._base.bridge import run_sync
from .._base.cancel import CancelToken
from .._base.replay import unique_hex
from ..interrupt._run import Run
from ..interrupt._state import InterruptState
from ._call import ToolCall
from ._call_site import CallSite, find_tool

if TYPE_CHECKING:
    from .._base.flow import Emit
    from ..middleware._registry import MiddlewareRegistry
    from ..types._invocation_context import InvocationContext
    from ..types.content import Messages
    from ..types.tools import ToolResult, ToolUse

DirectCall = Callable[[Any, "ToolUse", dict[str, Any], bool | None, str | None], Awaitable["ToolResult"]]

_serial_numbers = itertools.count(int.from_bytes(os.urandom(3), "big") + 10**8)


async def call_alone(
    agent: Any,
    tool_use: ToolUse,
    invocation_state: dict[str, Any],
    *,
    signal: CancelToken | None = None,
    middleware: MiddlewareRegistry | None = None,
    context: InvocationContext | None = None,
    emit: Emit | None = None,
) -> ToolResult:
    """Run one call with its hooks and middleware, outside any loop. `agent` needs a name, hooks and a tool registry.

    Raises:
        RuntimeError: Something asked a question. What it guards has not run.
    """
    options: Any = {"signal": signal, "middleware": middleware, "context": context, "emit": emit}
    async with lone_call(agent, tool_use, invocation_state, **options) as call:
        await call.run()
        if call.result is None:
            names = [question.name for question in call.questions]
            raise RuntimeError(f"cannot raise interrupt in direct tool call: nobody is there to answer {names}")
        return call.result


@asynccontextmanager
async def lone_call(
    agent: Any,
    tool_use: ToolUse,
    invocation_state: dict[str, Any],
    *,
    signal: CancelToken | None = None,
    middleware: MiddlewareRegistry | None = None,
    context: InvocationContext | None = None,
    emit: Emit | None = None,
) -> AsyncIterator[ToolCall]:
    """Set up a call that belongs to no batch. If it pauses, its sub-agents are released when the block ends."""
    run = Run(agent, agent.name, InterruptState(), agent.hooks, signal or CancelToken())
    site = CallSite(run, middleware, invocation_state, context, emit)
    call = ToolCall(site, tool_use, "0", f"{unique_hex()}:0", lambda _: None)
    unfollow = None if run.parent is None else run.signal.follow(run.parent.signal)
    try:
        with run.hiding_parent():
            if run.parent is not None:
                run.parent.check_open()
            try:
                yield call
            finally:
                if call.questions:
                    await call.release("Nobody is there to answer a question in a direct tool call.")
    finally:
        if unfollow is not None:
            unfollow()


class ToolCaller:
    """Makes each tool of an agent a method."""

    def __init__(self, agent: Any, call: DirectCall) -> None:
        """`call` takes the agent, the request, the invocation state, whether to record, and the text to record."""
        self._agent = agent
        self._call = call

    def __getattr__(self, name: str) -> Callable[..., ToolResult]:
        if name.startswith("__"):
            raise AttributeError(name)

        def call(
            user_message_override: str | None = None, record_direct_tool_call: bool | None = None, **kwargs: Any
        ) -> ToolResult:
            agent = self._agent
            if getattr(getattr(agent, "_interrupt_state", None), "activated", False):
                raise RuntimeError("cannot directly call tool during interrupt. Answer or abandon the pause first.")
            call_id = f"tooluse_{name}_{next(_serial_numbers)}"
            tool_use: ToolUse = {"toolUseId": call_id, "name": _registered_name(agent, name), "input": kwargs.copy()}
            return run_sync(lambda: self._call(agent, tool_use, kwargs, record_direct_tool_call, user_message_override))

        return call


def exchange_for(agent: Any, tool_use: ToolUse, result: ToolResult, lead_in: str | None) -> Messages:
    """Write a direct call as the four messages that a model's call would have left."""
    name, tool = tool_use["name"], find_tool(agent, tool_use["name"])
    schema = {} if tool is None else tool.tool_spec.get("inputSchema", {})
    declared = schema.get("json", schema).get("properties", {})
    shown = json.dumps(
        {key: value for key, value in tool_use["input"].items() if key in declared},
        default=lambda value: f"<<non-serializable: {type(value).__qualname__}>>",
    )
    texts = [f"{lead_in}\n"] * bool(lead_in) + [f"agent.tool.{name} direct tool call.\nInput parameters: {shown}\n"]
    return [
        {"role": "user", "content": [{"text": text} for text in texts]},
        {"role": "assistant", "content": [{"toolUse": {**tool_use, "input": json.loads(shown)}}]},
        {"role": "user", "content": [{"toolResult": result}]},
        {"role": "assistant", "content": [{"text": f"agent.tool.{name} was called."}]},
    ]


def _registered_name(agent: Any, attribute: str) -> str:
    if find_tool(agent, attribute) is not None:
        return attribute
    for name in agent.tool_registry.registry:
        if name.replace("-", "_") == attribute:
            return str(name)
    raise AttributeError(f"Tool '{attribute}' not found")
