"""What the sandboxes share that reach their target through a client program."""

from __future__ import annotations

from abc import abstractmethod
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from .._base.replay import load
from .posix_shell import PosixShellSandbox
from .stream_process import stream_process

if TYPE_CHECKING:
    import threading
    from collections.abc import AsyncGenerator

    from ..types.tools import AgentTool
    from .types import ExecutionResult, StreamChunk


class ClientSandbox(PosixShellSandbox):
    """Starts one client process for each command."""

    working_dir: str | None

    @abstractmethod
    def _argv(self, command: str, cwd: str | None, env: dict[str, str]) -> list[str]:
        """Return the client's command line."""

    @abstractmethod
    def _place(self) -> str:
        """Name the target for the model."""

    async def execute_streaming(
        self,
        command: str,
        *,
        timeout: float | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        cancel_signal: threading.Event | None = None,
        **kwargs: Any,
    ) -> AsyncGenerator[StreamChunk | ExecutionResult, None]:
        """Run a command on the target. A timeout or a cancel kills the client; the command itself may run on.

        Args:
            command: A line for the shell, which may hold pipes and redirections. Quote any text that you do not trust.
            timeout: Seconds until the client is killed. None waits for ever.
            cwd: The working directory, for this command only.
            env: Variables to add to the environment, for this command only.
            cancel_signal: Once it is set, the client is killed.
            **kwargs: Accepted, and not used.
        """
        argv = self._argv(command, self.working_dir if cwd is None else cwd, env or {})
        async with aclosing(stream_process(argv, timeout=timeout, cancel_signal=cancel_signal)) as stream:
            async for item in stream:
                yield item

    def get_tools(self) -> list[AgentTool]:
        """Return `sandbox_file_editor` and `sandbox_shell`, bound to this sandbox."""
        # Tools are a higher layer than sandboxes, so they are looked up by name, and only here.
        vended = load("strands.vended_tools._bound")
        tools: list[AgentTool] = vended.sandbox_tools(self, self._place(), self.working_dir)
        return tools
