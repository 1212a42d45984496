"""Supervision of one local process: its output, its time limit, and its end."""

import asyncio
import codecs
import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from typing import cast

from .errors import SandboxAbortError, SandboxTimeoutError
from .types import ExecutionResult, StreamChunk, StreamType

_STREAMS: dict[int, StreamType] = {1: "stdout", 2: "stderr"}
_SIGNAL_POLL_SECONDS = 0.05  # A threading.Event cannot wake an event loop.
_REAP_SECONDS = 2
_MAX_OUTPUT_MIB = 256  # All output is kept for the result, so a runaway command would fill the host's memory.


class _Child(asyncio.SubprocessProtocol):
    """Collects what a process writes. It has ended once it has exited and both pipes have closed."""

    def __init__(self) -> None:
        self.unread: deque[StreamChunk] = deque()
        self.news = asyncio.Event()
        self.exited = asyncio.Event()
        self.ended = False
        self.overflowed = False
        self._room = _MAX_OUTPUT_MIB << 20
        self._written: dict[int, list[str]] = {fd: [] for fd in _STREAMS}
        self._decoders = {fd: codecs.getincrementaldecoder("utf-8")("replace") for fd in _STREAMS}

    def output(self) -> tuple[str, str]:
        return "".join(self._written[1]), "".join(self._written[2])

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._room -= len(data)
        self.overflowed = self._room < 0
        if not self.overflowed and (text := self._decoders[fd].decode(data, final=not data)):
            self._written[fd].append(text)
            self.unread.append(StreamChunk(text, _STREAMS[fd]))
        self.news.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd in _STREAMS:
            self.pipe_data_received(fd, b"")

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended = True
        self.news.set()


class _Run:
    """Watches a child from timers, so that the limits hold while nobody reads the stream."""

    def __init__(self, transport: asyncio.SubprocessTransport, child: _Child) -> None:
        self._transport = transport
        self._child = child
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self.failure: Exception | None = None

    def limit(self, timeout: float) -> None:
        self._timers["limit"] = asyncio.get_running_loop().call_later(
            timeout, lambda: self._fail(SandboxTimeoutError(timeout, *self._child.output()))
        )

    def watch(self, cancel_signal: threading.Event) -> None:
        if cancel_signal.is_set():
            self._fail(SandboxAbortError(*self._child.output()))
        else:
            loop = asyncio.get_running_loop()
            self._timers["watch"] = loop.call_later(_SIGNAL_POLL_SECONDS, self.watch, cancel_signal)

    async def chunks(self) -> AsyncGenerator[StreamChunk, None]:
        child = self._child
        while True:
            child.news.clear()
            while child.unread:
                yield child.unread.popleft()
            if child.overflowed:
                raise OSError(f"The command wrote more than {_MAX_OUTPUT_MIB} MiB; redirect its output to a file")
            if self.failure:
                raise self.failure
            if child.ended:
                return
            await child.news.wait()

    async def close(self) -> None:
        for timer in self._timers.values():
            timer.cancel()
        try:
            if not self._child.ended:
                self._kill()
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self._child.exited.wait(), _REAP_SECONDS)
        finally:
            with contextlib.suppress(PermissionError):
                self._transport.close()

    def _fail(self, failure: Exception) -> None:
        if not self._child.ended and self.failure is None:
            self.failure = failure
            self._kill()
            self._child.news.set()

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._transport.kill()
            else:
                os.killpg(self._transport.get_pid(), signal.SIGKILL)


async def stream_process(
    argv: Sequence[str],
    *,
    timeout: float | None = None,
    cancel_signal: threading.Event | None = None,
    cwd: str | None = None,
    env: dict[str, str] | None = None,
    stdin: bytes | None = None,
) -> AsyncGenerator[StreamChunk | ExecutionResult, None]:
    """Run a program in a process group of its own, which is killed if the stream ends before the program does.

    Args:
        argv: The program and its arguments. No shell reads them. A missing program gives exit code 127.
        timeout: Seconds until the command is killed. None waits for ever.
        cancel_signal: Once it is set, the command is killed.
        cwd: The working directory, for this command only.
        env: Variables to add to the environment, for this command only.
        stdin: All that the program gets on its standard input.

    Raises:
        SandboxTimeoutError: The timeout has passed.
        SandboxAbortError: The signal was set.
        OSError: The program wrote more than 256 MiB.
    """
    if cancel_signal is not None and cancel_signal.is_set():
        raise SandboxAbortError()
    try:
        transport, child = await asyncio.get_running_loop().subprocess_exec(
            _Child,
            *argv,
            stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
            cwd=cwd,
            env={**os.environ, **env} if env else None,
            start_new_session=True,
        )
    except FileNotFoundError:
        yield ExecutionResult(127, "", f"{argv[0]} is not installed or not on PATH")
        return

    run = _Run(transport, child)
    try:
        if stdin is not None:
            pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
            pipe.write(stdin)
            pipe.close()
        if timeout is not None:
            run.limit(timeout)
        if cancel_signal is not None:
            run.watch(cancel_signal)
        async with contextlib.aclosing(run.chunks()) as chunks:
            async for chunk in chunks:
                yield chunk
    finally:
        await run.close()
    code = transport.get_returncode() or 0
    yield ExecutionResult(128 - code if code < 0 else code, *child.output())
