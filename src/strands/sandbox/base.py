"""The interface of an execution environment."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from .._base.replay import running_workflow
from .types import ExecutionResult, FileInfo, StreamChunk

if TYPE_CHECKING:
    import threading
    from collections.abc import AsyncGenerator

    from ..types.tools import AgentTool

__all__ = ["Sandbox"]


class Sandbox(ABC):
    """A place to run commands and keep files. Tools reach it as `tool_context.agent.sandbox`.

    The four ways to run something take the same options:

    - `timeout`: seconds until the command is killed and `SandboxTimeoutError` raised. None waits for ever.
    - `cwd`, `env`: the working directory, and variables to add, for this command only.
    - `cancel_signal`: once it is set, the command is killed and `SandboxAbortError` raised.

    A command that fails is no error: its result carries the exit code.
    """

    @abstractmethod
    def execute_streaming(
        self,
        command: str,
        *,
        timeout: float | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        cancel_signal: threading.Event | None = None,
        **kwargs: Any,
    ) -> AsyncGenerator[StreamChunk | ExecutionResult, None]:
        """Run a shell command. Yield its output as it comes, and one `ExecutionResult` last."""

    @abstractmethod
    def execute_code_streaming(
        self,
        code: str,
        language: str,
        *,
        timeout: float | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        cancel_signal: threading.Event | None = None,
        **kwargs: Any,
    ) -> AsyncGenerator[StreamChunk | ExecutionResult, None]:
        """Like `execute_streaming`, for source code. `language` names the interpreter, such as `python3`."""

    @abstractmethod
    async def read_file(self, path: str, **kwargs: Any) -> bytes:
        """Return a file's bytes, or raise `SandboxPathNotFoundError`."""

    @abstractmethod
    async def write_file(self, path: str, content: bytes, **kwargs: Any) -> None:
        """Create or replace a file, and any directories above it."""

    @abstractmethod
    async def remove_file(self, path: str, **kwargs: Any) -> None:
        """Delete a file, or raise `FileNotFoundError`."""

    @abstractmethod
    async def list_files(self, path: str, **kwargs: Any) -> list[FileInfo]:
        """List one directory, hidden entries included, or raise `SandboxPathNotFoundError`."""

    def get_tools(self) -> list[AgentTool]:
        """Return the tools that every agent with this sandbox gets."""
        return []

    async def execute(
        self,
        command: str,
        *,
        timeout: float | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        cancel_signal: threading.Event | None = None,
        **kwargs: Any,
    ) -> ExecutionResult:
        """Run a shell command to its end."""
        options = run_options(timeout, cwd, env, cancel_signal)
        return await _result_of(self.execute_streaming(command, **options, **kwargs))

    async def execute_code(
        self,
        code: str,
        language: str,
        *,
        timeout: float | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        cancel_signal: threading.Event | None = None,
        **kwargs: Any,
    ) -> ExecutionResult:
        """Run source code to its end."""
        options = run_options(timeout, cwd, env, cancel_signal)
        return await _result_of(self.execute_code_streaming(code, language, **options, **kwargs))

    async def read_text(self, path: str, encoding: str = "utf-8", **kwargs: Any) -> str:
        """Read and decode a file. Line endings stay as they are."""
        return str(await self.read_file(path, **kwargs), encoding)

    async def write_text(self, path: str, content: str, encoding: str = "utf-8", **kwargs: Any) -> None:
        """Encode and write a file. Line endings stay as they are."""
        await self.write_file(path, bytes(content, encoding), **kwargs)


def run_options(
    timeout: float | None, cwd: str | None, env: dict[str, str] | None, cancel_signal: threading.Event | None
) -> dict[str, Any]:
    """Gather options to pass on. An absent signal is left out, for subclasses older than that option."""
    options: dict[str, Any] = {"timeout": timeout, "cwd": cwd, "env": env}
    if cancel_signal is None or running_workflow() is not None:  # An event cannot be sent to a Temporal activity.
        return options
    return {**options, "cancel_signal": cancel_signal}


async def _result_of(stream: AsyncGenerator[StreamChunk | ExecutionResult, None]) -> ExecutionResult:
    async with aclosing(stream):
        async for item in stream:
            if isinstance(item, ExecutionResult):
                return item
    raise RuntimeError("The sandbox's stream ended without an ExecutionResult; it must yield one last")
