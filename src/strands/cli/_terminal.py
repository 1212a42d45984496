"""Everything that reaches the terminal passes through here, and leaves as plain text."""

from __future__ import annotations

import atexit
import functools
import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

_NOT_PLAIN_ASCII = re.compile(r"[^ -~]")
# Python calls these printable, yet they show as nothing: fillers, joiners and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_QUIET_SECONDS, _REDRAW_SECONDS, _LINE_SECONDS = 0.5, 0.1, 5.0

_ours: dict[str, TextIO] = {}  # The real streams, once the relay has taken the standard ones.


def plain(text: str) -> str:
    """Spell out, as JSON would, each character that moves the cursor, reorders text or cannot be seen."""
    return _NOT_PLAIN_ASCII.sub(_spelt, text)


def _spelt(match: re.Match[str]) -> str:
    char = match[0]
    return char if char.isprintable() and not _BLANK.match(char) else json.dumps(char)[1:-1]


def say(*lines: str) -> None:
    _write(_ours.get("out", sys.stdout), lines)


def warn(*lines: str) -> None:
    _write(_ours.get("err", sys.stderr), lines)


def ask(prompt: str) -> str:
    _write(_ours.get("out", sys.stdout), (prompt,), end="")
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def discard_output() -> None:
    """For when the reader has gone, as under `| head`. Python would complain of it once more at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), _ours.get("out", sys.stdout).fileno())


def say_json(value: Any) -> None:
    say(*json.dumps(value, indent=2).splitlines())


def _write(stream: TextIO, lines: tuple[str, ...], end: str = "\n") -> None:
    text, encoding = "".join(plain(line) + end for line in lines), stream.encoding or "ascii"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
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
