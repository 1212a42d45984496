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
        """Run a shell command. Yield its output as it comes, and one `ExecutionResult` last.

        Args:
            command: A line for the shell, which may hold pipes and redirections. Quote any text that you do not trust.
            timeout: Seconds until the command is killed. None waits for ever.
            cwd: The working directory, for this command only.
            env: Variables to add to the environment, for this command only.
            cancel_signal: Once it is set, the command is killed.
            **kwargs: Options that a particular sandbox may define.

        Raises:
            SandboxTimeoutError: The timeout has passed.
            SandboxAbortError: The signal was set.
        """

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
        """Like `execute_streaming`, for source code. `language` names the interpreter, such as `python3`.

        Args:
            code: The source text to run.
            language: The bare name of the interpreter, such as "python3".
            timeout: Seconds until the command is killed. None waits for ever.
            cwd: The working directory, for this command only.
            env: Variables to add to the environment, for this command only.
            cancel_signal: Once it is set, the command is killed.
            **kwargs: Options that a particular sandbox may define.

        Raises:
            SandboxTimeoutError: The timeout has passed.
            SandboxAbortError: The signal was set.
        """

    @abstractmethod
    async def read_file(self, path: str, **kwargs: Any) -> bytes:
        """Return a file's bytes.

        Args:
            path: Where the file is, inside the sandbox.
            **kwargs: Options that a particular sandbox may define.

        Raises:
            SandboxPathNotFoundError: There is no such file.
            OSError: It cannot be read, or is a directory.
        """

    @abstractmethod
    async def write_file(self, path: str, content: bytes, **kwargs: Any) -> None:
        """Create or replace a file, and any directories above it.

        Args:
            path: Where the file is, inside the sandbox.
            content: All that the file is to hold.
            **kwargs: Options that a particular sandbox may define.
        """

    @abstractmethod
    async def remove_file(self, path: str, **kwargs: Any) -> None:
        """Delete a file.

        Args:
            path: Where the file is, inside the sandbox.
            **kwargs: Options that a particular sandbox may define.

        Raises:
            FileNotFoundError: There is no such file.
        """

    @abstractmethod
    async def list_files(self, path: str, **kwargs: Any) -> list[FileInfo]:
        """List one directory, hidden entries included.

        Args:
            path: Where the directory is, inside the sandbox.
            **kwargs: Options that a particular sandbox may define.

        Raises:
            SandboxPathNotFoundError: There is no such directory.
        """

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
        """Run a shell command to its end.

        Args:
            command: A line for the shell, which may hold pipes and redirections. Quote any text that you do not trust.
            timeout: Seconds until the command is killed. None waits for ever.
            cwd: The working directory, for this command only.
            env: Variables to add to the environment, for this command only.
            cancel_signal: Once it is set, the command is killed.
            **kwargs: Options that a particular sandbox may define.

        Raises:
            SandboxTimeoutError: The timeout has passed.
            SandboxAbortError: The signal was set.
        """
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
        """Run source code to its end.

        Args:
            code: The source text to run.
            language: The bare name of the interpreter, such as "python3".
            timeout: Seconds until the command is killed. None waits for ever.
            cwd: The working directory, for this command only.
            env: Variables to add to the environment, for this command only.
            cancel_signal: Once it is set, the command is killed.
            **kwargs: Options that a particular sandbox may define.

        Raises:
            SandboxTimeoutError: The timeout has passed.
            SandboxAbortError: The signal was set.
        """
        options = run_options(timeout, cwd, env, cancel_signal)
        return await _result_of(self.execute_code_streaming(code, language, **options, **kwargs))

    async def read_text(self, path: str, encoding: str = "utf-8", **kwargs: Any) -> str:
        """Read and decode a file. Line endings stay as they are.

        Args:
            path: Where the file is, inside the sandbox.
            encoding: The codec with which the bytes are read.
            **kwargs: Options that a particular sandbox may define.

        Raises:
            SandboxPathNotFoundError: There is no such file.
            UnicodeDecodeError: The bytes are not in that encoding.
        """
        return str(await self.read_file(path, **kwargs), encoding)

    async def write_text(self, path: str, content: str, encoding: str = "utf-8", **kwargs: Any) -> None:
        """Encode and write a file. Line endings stay as they are.

        Args:
            path: Where the file is, inside the sandbox.
            content: All that the file is to hold.
            encoding: The codec with which the text is written.
            **kwargs: Options that a particular sandbox may define.
        """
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
