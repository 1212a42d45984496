"""Turning a process in a sandbox into a tool's result."""

import json
from collections.abc import Awaitable

from typing_extensions import TypedDict

from ..sandbox.errors import SandboxAbortError, SandboxTimeoutError
from ..sandbox.types import ExecutionResult

# What timeout(1) and Ctrl-C would report.
_TIMED_OUT = 124
_INTERRUPTED = 130


class ProcessOutput(TypedDict):
    output: str
    error: str
    exit_code: int


async def process_output(running: Awaitable[ExecutionResult], failure: type[Exception]) -> ProcessOutput:
    """Wait for a process. If the sandbox cannot run it at all, raise `failure`."""
    try:
        result = await running
    except (SandboxTimeoutError, SandboxAbortError) as stop:
        # The model sees only the message, and what was printed so far often shows why the process hung.
        code = _TIMED_OUT if isinstance(stop, SandboxTimeoutError) else _INTERRUPTED
        so_far = ProcessOutput(output=stop.stdout, error=stop.stderr, exit_code=code)
        stop.args = (f"{stop}\n{json.dumps(so_far)}",)
        raise
    except Exception as error:
        raise failure(str(error)) from error
    return ProcessOutput(output=result.stdout, error=result.stderr, exit_code=result.exit_code)
