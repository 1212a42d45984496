"""The host itself, which an agent uses when it is given no sandbox."""

from __future__ import annotations

import base64
import os
import sys
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.bridge import run_in_thread, run_to_completion
from .base import run_options
from .errors import SandboxPathNotFoundError
from .posix_shell import PosixShellSandbox, in_directory, validate_env_keys, validate_language
from .stream_process import stream_process
from .types import ExecutionResult, FileInfo, StreamChunk

if TYPE_CHECKING:
    import threading
    from collections.abc import AsyncGenerator

_WINDOWS = sys.platform == "win32"


class NotASandboxLocalEnvironment(PosixShellSandbox):
    """Runs everything with the rights of this process. It isolates nothing."""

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
        """Run a command in `sh`, or on Windows in PowerShell.

        Args:
            command: A line for the shell, which may hold pipes and redirections. Quote any text that you do not trust.
            timeout: Seconds until the command is killed. None waits for ever.
            cwd: The working directory, for this command only.
            env: Variables to add to the environment, for this command only.
            cancel_signal: Once it is set, the command is killed.
            **kwargs: Options that a particular sandbox may define.
        """
        validate_env_keys(env or {})
        argv = _powershell(command) if _WINDOWS else ["sh", "-c", in_directory(cwd, command)]
        options = run_options(timeout, cwd if _WINDOWS else None, env, cancel_signal)
        async with aclosing(stream_process(argv, **options)) as stream:
            async for item in stream:
                yield item

    async def execute_code_streaming(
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
        """Feed the code to an interpreter: through `execute_streaming`, except on Windows, which has no `sh`.

        Args:
            code: The source text to run.
            language: The bare name of the interpreter, such as "python3".
            timeout: Seconds until the command is killed. None waits for ever.
            cwd: The working directory, for this command only.
            env: Variables to add to the environment, for this command only.
            cancel_signal: Once it is set, the command is killed.
            **kwargs: Options that a particular sandbox may define.
        """
        options = run_options(timeout, cwd, env, cancel_signal)
        if _WINDOWS:
            validate_language(language)
            stream = stream_process([language], stdin=code.encode(), **options)
        else:
            stream = super().execute_code_streaming(code, language, **options, **kwargs)
        async with aclosing(stream):
            async for item in stream:
                yield item

    async def read_file(self, path: str, **kwargs: Any) -> bytes:
        try:
            return await run_in_thread(Path(path).read_bytes)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise SandboxPathNotFoundError(path) from error

    async def write_file(self, path: str, content: bytes, **kwargs: Any) -> None:
        await run_to_completion(_write, Path(path), content)

    async def remove_file(self, path: str, **kwargs: Any) -> None:
        await run_to_completion(os.remove, path)

    async def list_files(self, path: str, **kwargs: Any) -> list[FileInfo]:
        try:
            return await run_in_thread(_list, path)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise SandboxPathNotFoundError(path) from error


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def _list(path: str) -> list[FileInfo]:
    with os.scandir(path or ".") as entries:
        return sorted(map(_describe, entries), key=lambda info: info.name)


def _describe(entry: os.DirEntry[str]) -> FileInfo:
    try:
        return FileInfo(entry.name, entry.is_dir(), entry.stat().st_size)
    except OSError:  # A dangling link, or a file that has just gone.
        return FileInfo(entry.name)


def _powershell(command: str) -> list[str]:
    script = (
        f"[Console]::OutputEncoding = [Text.UTF8Encoding]::new()\n{command}\n"
        "if ($?) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }"
    )
    encoded = base64.b64encode(script.encode("utf-16-le")).decode()
    return ["powershell.exe", "-NoProfile", "-NonInteractive", "-EncodedCommand", encoded]
