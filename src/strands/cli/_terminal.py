"""Everything that reaches the terminal passes through here, and leaves as plain text."""

from __future__ import annotations

import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_NOT_PLAIN_ASCII = re.compile(r"[^ -~]")
# Python calls these printable, yet they show as nothing: fillers, joiners and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_QUIET_SECONDS, _REDRAW_SECONDS, _LINE_SECONDS = 0.5, 0.1, 5.0


def plain(text: str) -> str:
    """Spell out, as JSON would, each character that moves the cursor, reorders text or cannot be seen."""
    return _NOT_PLAIN_ASCII.sub(_spelt, text)


def _spelt(match: re.Match[str]) -> str:
    char = match[0]
    return char if char.isprintable() and not _BLANK.match(char) else json.dumps(char)[1:-1]


def say(*lines: str) -> None:
    _write(sys.stdout, lines)


def warn(*lines: str) -> None:
    _write(sys.stderr, lines)


def say_json(value: Any) -> None:
    say(*json.dumps(value, indent=2).splitlines())


def _write(stream: Any, lines: tuple[str, ...]) -> None:
    text, encoding = "".join(plain(line) + "\n" for line in lines), stream.encoding or "ascii"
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
    """Pass what the user's code prints to stderr as plain text, behind a bar, so that it cannot pose as ours.

    The descriptors are replaced, and not `sys.stdout`: loggers, extensions and child processes are covered too.
    """
    _flush()
    source, sink = os.pipe()
    saved = {number: os.dup(number) for number in (1, 2)}
    end, drained = os.urandom(16).hex(), threading.Event()
    threading.Thread(target=_relay, args=(source, os.dup(2), end, drained), daemon=True).start()
    for number in saved:
        os.dup2(sink, number)
    try:
        yield
    finally:
        _flush()
        for number, original in saved.items():
            os.dup2(original, number)
            os.close(original)
        os.write(sink, f"{end}\n".encode())  # A child that lives on keeps the pipe open, so its end is no sign.
        os.close(sink)
        drained.wait()


def _relay(source: int, target: int, end: str, drained: threading.Event) -> None:
    encoding = sys.stderr.encoding
    with suppress(OSError), open(source, "rb") as lines, open(target, "w", encoding=encoding) as shown:
        for line in lines:
            text, is_end, _ = line.decode(encoding, "backslashreplace").rstrip("\r\n").partition(end)
            if text:
                with suppress(OSError):  # Keep reading, or a closed stderr would stop the agent in mid-call.
                    _write(shown, (f"| {text}",))
            if is_end:
                drained.set()


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
