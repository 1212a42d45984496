"""The shell tool."""

import json
import math
from typing import Any

from ...sandbox.base import Sandbox
from ...sandbox.errors import SandboxAbortError, SandboxTimeoutError
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._paths import sandbox_for
from .types import SANDBOX_SHELL_DESCRIPTION, ShellExecutionError, ShellOutput

# What timeout(1) and Ctrl-C would report.
_TIMED_OUT, _INTERRUPTED = 124, 130


def make_shell(
    *,
    sandbox: Sandbox | None = None,
    name: str = "shell",
    description: str = SANDBOX_SHELL_DESCRIPTION,
    default_timeout: int = 120,
) -> DecoratedFunctionTool[..., Any]:
    """Build a shell tool for `sandbox`, or else for the sandbox of whichever agent calls it."""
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
        try:
            result = await target.execute(command, timeout=timeout, cancel_signal=tool_context.cancel_signal)
        except (SandboxTimeoutError, SandboxAbortError) as stop:
            # The model sees only the message, and what was printed so far often shows why the command hung.
            code = _TIMED_OUT if isinstance(stop, SandboxTimeoutError) else _INTERRUPTED
            so_far = ShellOutput(output=stop.stdout, error=stop.stderr, exit_code=code)
            stop.args = (f"{stop}\n{json.dumps(so_far)}",)
            raise
        except Exception as error:
            raise ShellExecutionError(str(error)) from error
        return ShellOutput(output=result.stdout, error=result.stderr, exit_code=result.exit_code)

    return run


shell = make_shell()
