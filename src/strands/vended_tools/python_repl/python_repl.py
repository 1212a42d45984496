"""The Python tool."""

from typing import Any

from ...sandbox.base import Sandbox
from ...sandbox.constants import LANGUAGE_PATTERN
from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._paths import sandbox_for
from .._process import process_output
from .types import PYTHON_REPL_DESCRIPTION, PythonReplError, PythonReplOutput


def make_python_repl(
    *,
    sandbox: Sandbox | None = None,
    name: str = "python_repl",
    description: str = PYTHON_REPL_DESCRIPTION,
    language: str = "python3",
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that runs the model's code in a new interpreter for each call.

    The code can do whatever the sandbox allows, including what another tool would need an approval for.

    Args:
        sandbox: Where the code runs. By default it is the calling agent's, which is the host unless you set one.
        name: The tool's name.
        description: What the model is told about it.
        language: The interpreter's command, such as "python3.12". It is looked up on the sandbox's PATH.

    Raises:
        ValueError: If `name` is empty, or `language` is not a plain command name.
    """
    if not name:
        raise ValueError("name must be a non-empty string")
    if not LANGUAGE_PATTERN.fullmatch(language):
        raise ValueError(f"language has invalid characters: give a command name such as 'python3', not {language!r}")

    @tool(name=name, description=description, context=True)
    async def run(code: str, tool_context: ToolContext, timeout: int = 120) -> PythonReplOutput:
        """Run one program.

        Args:
            code: The whole program, with its imports.
            timeout: Seconds after which the program is killed.
        """
        if timeout <= 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {timeout}")
        target = sandbox_for(sandbox, tool_context)
        running = target.execute_code(code, language, timeout=timeout, cancel_signal=tool_context.cancel_signal)
        return await process_output(running, PythonReplError)

    return run


python_repl = make_python_repl()
