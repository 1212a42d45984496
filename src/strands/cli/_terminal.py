"""Everything that reaches the terminal passes through here, and leaves as plain text."""

from __future__ import annotations

import atexit
import functools
import json
import os
import sys
import threading
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from ..approvals._plain_text import plain

_GOES_ON = "        : "
_QUIET_SECONDS, _REDRAW_SECONDS, _LINE_SECONDS = 0.5, 0.1, 5.0

_ours: dict[str, TextIO] = {}  # The real streams, once the relay has taken the standard ones.


def say(*lines: str) -> None:
    _write(_out(), _rows(_out(), lines))


def warn(*lines: str) -> None:
    stream = _ours.get("err", sys.stderr)
    _write(stream, _rows(stream, lines))


def rows_out_of_sight(lines: Iterable[str]) -> int:
    """Count the rows of these lines that scroll off the terminal, with two left for a warning and a prompt."""
    size = _size_of(_out())
    return 0 if size is None else max(len(_rows(_out(), lines)) + 2 - size.lines, 0)


def ask(prompt: str) -> str:
    _write(_out(), [plain(prompt)], end="")
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def discard_output() -> None:
    """For when the reader has gone, as under `| head`. Python would complain of it once more at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), _out().fileno())


def say_json(value: Any) -> None:
    _write(_out(), map(plain, json.dumps(value, indent=2).splitlines()))


def _out() -> TextIO:
    return _ours.get("out", sys.stdout)


def _size_of(stream: TextIO) -> os.terminal_size | None:
    try:
        size = os.get_terminal_size(stream.fileno())
    except (OSError, ValueError):
        return None
    return size if size.columns > 2 * len(_GOES_ON) and size.lines else None


def _rows(stream: TextIO, lines: Iterable[str]) -> list[str]:
    size, encoding = _size_of(stream), stream.encoding or "ascii"
    shown = [plain(line).encode(encoding, "backslashreplace").decode(encoding) for line in lines]
    return shown if size is None else [row for line in shown for row in _folded(line, size.columns)]


def _folded(line: str, columns: int) -> Iterator[str]:
    """Left to the terminal's own wrapping, text that is padded with spaces could pose as lines of ours."""
    start, used, lead = 0, 0, ""
    for position, char in enumerate(line):
        width = 2 if unicodedata.east_asian_width(char) in "WF" else 1
        if used + width > columns:
            yield lead + line[start:position]
            start, used, lead = position, len(_GOES_ON), _GOES_ON
        used += width
    yield lead + line[start:]


def _write(stream: TextIO, rows: Iterable[str], end: str = "\n") -> None:
    stream.write("".join(row + end for row in rows))
    stream.flush()


@contextmanager
def progress() -> Iterator[Callable[[int], None]]:
    """Show on stderr how many sessions are read, once it takes long. A timer draws it, as a listing can be silent."""
    count, done = 0, threading.Event()

    def note(read: int) -> None:
        nonlocal count
        count = read

    def draw() -> None:
        live, text, pause = sys.stderr.isatty(), "", _QUIET_SECONDS
        while not done.wait(pause):
            text = f"Reading the store: {count:,} sessions, {time.monotonic() - began:.0f} s"
            print(f"\r{text}" if live else f"{text}\n", end="", file=sys.stderr, flush=True)
            pause = _REDRAW_SECONDS if live else _LINE_SECONDS
        if live and text:
            print(f"\r{' ' * len(text)}\r", end="", file=sys.stderr, flush=True)

    began, drawer = time.monotonic(), threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield note
    finally:
        done.set()
        drawer.join()


@contextmanager
def relayed_output() -> Iterator[None]:
    """Wrap the user's code. All that it has printed is shown by the end of the block."""
    relay = _relay()
    try:
        yield
    finally:
        relay.drain()


class _Relay:
    """Passes what others print to stderr as plain text, behind a bar, so that it cannot pose as ours.

    It takes over the descriptors, and not `sys.stdout`, to cover loggers, extensions and child processes. It never
    gives them back, since a tool's thread can outlive its run.
    """

    def __init__(self) -> None:
        self._mark, self._drained = os.urandom(16).hex(), threading.Event()
        source, self._sink = os.pipe()
        for name, stream in (("out", sys.stdout), ("err", sys.stderr)):
            stream.flush()
            _ours[name] = open(os.dup(stream.fileno()), "w", encoding=stream.encoding)  # noqa: SIM115
            os.dup2(self._sink, stream.fileno())
        threading.Thread(target=self._pump, args=(source,), daemon=True).start()
        atexit.register(self.drain)

    def drain(self) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        self._drained.clear()
        os.write(self._sink, f"{self._mark}\n".encode())
        self._drained.wait()

    def _pump(self, source: int) -> None:
        with open(source, "rb") as lines:
            for line in lines:
                decoded = line.decode(_ours["err"].encoding, "backslashreplace")
                text, mark, _ = decoded.rstrip("\r\n").partition(self._mark)
                if text:
                    with suppress(OSError):  # Keep reading, or a closed stderr would stop the agent in mid-call.
                        warn(f"| {text}")
                if mark:
                    self._drained.set()


_relay = functools.cache(_Relay)
