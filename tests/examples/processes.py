"""Running the examples and the command as a user does: in a process of their own, with or without a terminal."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DESK = ROOT / "examples" / "refund_desk.py"
COMMAND = ("-m", "strands.cli")


def start(*arguments, env=None, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, encoding="utf-8", **streams)


def finish(process):
    out, err = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run(*arguments, **options):
    return finish(start(*arguments, **options))


def run_at_terminal(*arguments, typed, size=None, **options):
    """Give the exit code and all that was shown. Each line of `typed` follows the next prompt."""
    ours, theirs = pytest.importorskip("pty").openpty()
    if size is not None:
        fcntl, termios = map(pytest.importorskip, ["fcntl", "termios"])
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))
    process = start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, **options)
    os.close(theirs)
    shown, lines = b"", iter(typed)
    while chunk := _read(ours):
        shown += chunk
        if shown.endswith((b"] ", b"? ")):
            os.write(ours, next(lines, "\x04").encode() + b"\n")
    os.close(ours)
    return process.wait(), shown.decode().replace("\r\n", "\n")


def _read(terminal):
    try:
        return os.read(terminal, 65536)
    except OSError:  # How Linux says that the other side has closed.
        return b""
