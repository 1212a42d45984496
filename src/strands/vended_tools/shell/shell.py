"""The shell tool."""

import math
from typing import Any

from ...sandbox.base import Sandbox
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._paths import sandbox_for
from .._process import process_output
from .types import SANDBOX_SHELL_DESCRIPTION, ShellExecutionError, ShellOutput


def make_shell(
    *,
    sandbox: Sandbox | None = None,
    name: str = "shell",
    description: str = SANDBOX_SHELL_DESCRIPTION,
    default_timeout: int = 120,
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that runs each command in a new shell.

    Args:
        sandbox: Where the tool works. By default, in the sandbox of whichever agent calls it.
        name: What the model calls the tool by. Two tools of one agent need different ones.
        description: Tells the model what the tool does, in place of the built-in text.
        default_timeout: Seconds after which a command is killed, unless the model asks for another limit.

    Raises:
        ValueError: The timeout is not a positive finite number.
    """
    if not 0 < default_timeout < math.inf:
        raise ValueError(f"default_timeout must be a positive finite number of seconds, not {default_timeout!r}")

    @tool(name=name, description=description, context=True)
    async def run(command: str, tool_context: ToolContext, timeout: int = default_timeout) -> ShellOutput:
        """Run one command.

        Args:
            command: The command line, as you would type it.
            timeout: Seconds after which the command is killed.
        """
        if timeout <= 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {timeout}")
        target = sandbox_for(sandbox, tool_context)
        running = target.execute(command, timeout=timeout, cancel_signal=tool_context.cancel_signal)
        return await process_output(running, ShellExecutionError)

    return run


shell = make_shell()
