"""The `programmatic_tool_caller` tool."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Literal, TypedDict
from weakref import WeakSet

from ..._base.flow import Events
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._limits import check_seconds
from ._code_run import CodeRun

logger = logging.getLogger(__name__)

DEFAULT_PROGRAMMATIC_TOOL_CALLER_DESCRIPTION = """\
Run a Python program that calls your other tools. Use it for loops, for chains of calls, and to boil large results \
down before you read them.
- Each tool is an async function with keyword arguments: `text = await read(path="notes.txt")`. `await` works at the \
top level, and `asyncio.gather` runs calls at the same time. Write `_` for any character that a Python name cannot \
have, so `fetch-url` is `fetch_url`.
- A JSON object or array comes back as a dict or list, and any other result as a string. A call that fails, is \
rejected or takes too long raises RuntimeError.
- A call that needs a person's approval just takes longer. Write no code for that.
- You see only what you print(). Print as you go, since the program is stopped if it runs too long.
- The interpreter is a small one. It has no files, network, processes, generators, subclasses or `del`. You can \
import asyncio, base64, collections, dataclasses, datetime, functools, itertools, json, math, random, re, time and \
typing."""

_code_tools: WeakSet[Any] = WeakSet()


class ProgrammaticToolCallerPrintEvent(TypedDict):
    """What the tool streams while the code runs.

    Attributes:
        type: Always "print".
        text: What the code has printed since the last event.
    """

    type: Literal["print"]
    text: str


def make_programmatic_tool_caller(
    *,
    allowed_tools: list[str] | None = None,
    name: str = "programmatic_tool_caller",
    description: str = DEFAULT_PROGRAMMATIC_TOOL_CALLER_DESCRIPTION,
    timeout: float | None = 3600.0,
    tool_timeout: float | None = 1800.0,
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that runs the model's Python in a sandbox, where the agent's other tools are async functions.

    Each call from the code passes the agent's hooks, middleware and policies. A question pauses the agent, and the
    code goes on from that call once there is an answer, also in another process.

    Args:
        allowed_tools: The names of the tools that the code can call. By default, all but tools of this kind.
        name: The tool's name.
        description: What the model is told of the tool.
        timeout: Seconds after which the code is stopped. They count anew after each pause.
        tool_timeout: Seconds after which one call is cancelled, and raises `RuntimeError` in the code.

    Raises:
        ValueError: A timeout is not a positive, finite number or None.
        TypeError: `allowed_tools` is one string.
    """
    check_seconds("timeout", timeout)
    check_seconds("tool_timeout", tool_timeout)
    if isinstance(allowed_tools, str):
        raise TypeError(f"allowed_tools takes a list: write [{allowed_tools!r}]")
    allowed = None if allowed_tools is None else set(allowed_tools)

    # It may be entered again, because the code has no effects but its calls, and those are journaled.
    @tool(name=name, description=description, context=True, cascade=True, idempotent=True)
    async def run_code(code: str, tool_context: ToolContext) -> AsyncGenerator[Any, None]:
        """Run one program.

        Args:
            code: The Python source.
        """
        if tool_context.agent is None:
            raise ValueError(f"{name} calls an agent's tools, so it has to be called by an agent")
        run = CodeRun(name, code, tool_context, _functions_for(tool_context.agent, allowed), timeout, tool_timeout)
        source = Events(lambda: run.execute(code), run.set_idle)
        async with aclosing(source.read(lambda ending: ending.result)) as events:
            async for event in events:
                yield event

    _code_tools.add(run_code)
    return run_code


def _functions_for(agent: Any, allowed: set[str] | None) -> dict[str, str]:
    """Give the name of the tool behind each function that the code can call."""
    registered = agent.tool_registry.registry
    names = [name for name, each in registered.items() if each not in _code_tools]
    if allowed is not None:
        names = [name for name in names if name in allowed]
    spellings = {name: re.sub(r"\W", "_", name) for name in names}
    uses = Counter(spellings.values())
    functions = {}
    for name, spelling in spellings.items():
        if spelling == name or uses[spelling] == 1:
            functions[spelling] = name
        else:
            logger.warning("Code cannot call the tool %r, since %s could also mean another tool", name, spelling)
    return functions


programmatic_tool_caller = make_programmatic_tool_caller()
