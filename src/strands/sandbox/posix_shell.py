"""Files and code for any sandbox that can run a shell command."""

from __future__ import annotations

import base64
import errno
import os
import shlex
from abc import ABC
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Any

from .base import Sandbox, run_options
from .constants import ENV_KEY_PATTERN, LANGUAGE_PATTERN
from .errors import SandboxPathNotFoundError
from .types import ExecutionResult, FileInfo, StreamChunk

if TYPE_CHECKING:
    import threading
    from collections.abc import AsyncGenerator

__all__ = ["PosixShellSandbox", "build_shell_env_prefix", "validate_env_keys"]

# Linux limits one argument to 128 KiB, and a command is one argument. Base64 adds a third.
_PIECE_BYTES = 60_000

# Exit codes of the scripts below, chosen clear of those that shells and transports use.
_ABSENT = 102
_DIRECTORY = 121
_FORBIDDEN = 113

# `test -e` also fails under a directory that may not be searched, so look at the nearest one that exists.
_MUST_EXIST = f"""
if [ ! -e "$1" ] && [ ! -L "$1" ]; then
  above=$1
  until [ -d "$above" ]; do above=$(dirname "$above") || exit; done
  [ -x "$above" ] && exit {_ABSENT}
  exit {_FORBIDDEN}
fi
"""
_NO_DIRECTORY = f'[ -d "$1" ] && exit {_DIRECTORY}\n'
_READ = f'{_MUST_EXIST}{_NO_DIRECTORY}[ -e "$1" ] || exit {_ABSENT}\n[ -r "$1" ] || exit {_FORBIDDEN}\nbase64 < "$1"'
_REMOVE = f'{_MUST_EXIST}[ -L "$1" ] || {_NO_DIRECTORY}rm -f "$1"'
_PREPARE = f'{_NO_DIRECTORY}mkdir -p "$(dirname "$1")" || exit\n'
# Entries end with a slash, the one printable character that no name holds.
_LIST = f"""{_MUST_EXIST}
[ -d "$1" ] || exit {_ABSENT}
[ -r "$1" ] && [ -x "$1" ] || exit {_FORBIDDEN}
for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
  if [ -d "$entry" ]; then printf 'd%s/' "${{entry##*/}}"
  elif [ -e "$entry" ] || [ -L "$entry" ]; then printf 'f%s/' "${{entry##*/}}"
  fi
done"""
_NEW_SCRATCH = 'mktemp "${TMPDIR:-/tmp}/strands.XXXXXXXX"'
_FROM_SCRATCH = 'exec < "$2" && rm -f "$2" || exit\n'
_DECODE = 'printf %s "$2" | base64 -d'


def validate_env_keys(env: dict[str, str]) -> None:
    """Raise `ValueError` unless every key can name a shell variable.

    Args:
        env: The variables. Only their names are checked.
    """
    if refused := [key for key in env if not ENV_KEY_PATTERN.fullmatch(key)]:
        raise ValueError(f"Invalid environment variable name: {refused[0]} (use letters, digits and _, no digit first)")


def validate_language(language: str) -> None:
    """Raise `ValueError` unless `language` is the bare name of a program."""
    if not LANGUAGE_PATTERN.fullmatch(language):
        raise ValueError(f"language {language!r} has invalid characters; name an interpreter on PATH, such as python3")


def build_shell_env_prefix(env: dict[str, str] | None = None) -> str:
    """Return the text that, put before a command, exports `env` to it.

    Args:
        env: The variables, whose values are quoted. With none, the text is empty.

    Raises:
        ValueError: A key cannot name a shell variable.
    """
    if not env:
        return ""
    validate_env_keys(env)
    return " ".join(["export", *(f"{key}={shlex.quote(env[key])}" for key in env), "&& "])


def in_directory(cwd: str | None, command: str) -> str:
    """Make a command start in `cwd`. Unlike with `cd x && ...`, no part of `a; b` runs if that fails."""
    return command if cwd is None else f"cd {shlex.quote(_operand(cwd))} || exit\n{command}"


class PosixShellSandbox(Sandbox, ABC):
    """A sandbox made from `execute_streaming` alone, which has to honour all of that method's options.

    The target needs `sh`, `base64`, `dirname`, `mkdir`, `mktemp`, `cat` and `rm`.
    """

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
        """Feed the code to the interpreter's standard input.

        Args:
            code: The source text to run.
            language: The bare name of the interpreter, such as "python3".
            timeout: Seconds until the command is killed. None waits for ever.
            cwd: The working directory, for this command only.
            env: Variables to add to the environment, for this command only.
            cancel_signal: Once it is set, the command is killed.
            **kwargs: Options that a particular sandbox may define.
        """
        validate_language(language)
        command = await self._feed(code.encode(), '"$1"', language)
        options = run_options(timeout, cwd, env, cancel_signal)
        async with aclosing(self.execute_streaming(command, **options, **kwargs)) as stream:
            async for item in stream:
                yield item

    async def read_file(self, path: str, **kwargs: Any) -> bytes:
        encoded = await self._run(_script(_READ, _operand(path)), path)
        try:
            return base64.b64decode("".join(encoded.split()), validate=True)
        except ValueError as error:
            raise OSError(f"Cannot read {path}: the shell added output of its own, perhaps a login banner") from error

    async def write_file(self, path: str, content: bytes, **kwargs: Any) -> None:
        await self._run(await self._feed(content, f'(\n{_PREPARE}cat > "$1")', _operand(path)), path)

    async def remove_file(self, path: str, **kwargs: Any) -> None:
        await self._run(_script(_REMOVE, _operand(path)), path)

    async def list_files(self, path: str, **kwargs: Any) -> list[FileInfo]:
        entries = (await self._run(_script(_LIST, _operand(path)), path)).split("/")[:-1]
        return sorted((FileInfo(entry[1:], is_dir=entry[0] == "d") for entry in entries), key=lambda info: info.name)

    async def _feed(self, data: bytes, reader: str, argument: str) -> str:
        """Build a command that runs `reader` on `data`, which goes ahead in pieces if one command cannot hold it."""
        if len(data) <= _PIECE_BYTES:
            return _script(f"{_DECODE} | {reader}", argument, base64.b64encode(data).decode())
        scratch = (await self._run(_script(_NEW_SCRATCH), "a temporary file")).strip()
        try:
            for start in range(0, len(data), _PIECE_BYTES):
                piece = base64.b64encode(data[start : start + _PIECE_BYTES]).decode()
                await self._run(_script(f'{_DECODE} >> "$1"', scratch, piece), scratch)
        except BaseException:
            with suppress(Exception):
                await self.execute(_script('rm -f "$1"', scratch))
            raise
        return _script(_FROM_SCRATCH + reader, argument, scratch)

    async def _run(self, command: str, path: str) -> str:
        result = await self.execute(command)
        if result.exit_code == 0:
            return result.stdout
        if result.exit_code == _ABSENT:
            raise SandboxPathNotFoundError(path)
        if number := {_DIRECTORY: errno.EISDIR, _FORBIDDEN: errno.EACCES}.get(result.exit_code):
            raise OSError(number, os.strerror(number), path)
        raise OSError(f"The sandbox failed on {path} (exit code {result.exit_code}): {result.stderr.strip()}")


def _script(text: str, *arguments: str) -> str:
    # One simple command, so it means the same in any login shell and after any `cd x &&` of a subclass.
    return shlex.join(["sh", "-c", text, "sh", *arguments])


def _operand(path: str) -> str:
    """Spell a path so that no program takes it for an option."""
    return f"./{path}" if path.startswith("-") else path
