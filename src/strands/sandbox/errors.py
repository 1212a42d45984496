"""Errors of a sandbox. Each survives pickling and copying, since sandboxes often run behind a process boundary."""

from typing import Any


class SandboxTimeoutError(TimeoutError):
    """A command outlasted its timeout.

    Args:
        seconds: The limit that it had, for the message.
        stdout: What the command had written to standard output by then.
        stderr: What it had written to standard error.
    """

    def __init__(self, seconds: float | None, stdout: str = "", stderr: str = "") -> None:
        super().__init__(f"Execution timed out after {seconds} seconds")
        self._seconds = seconds
        self.stdout = stdout
        self.stderr = stderr

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._seconds, self.stdout, self.stderr), {"args": self.args}


class SandboxAbortError(Exception):
    """A command was stopped by its `cancel_signal`.

    Args:
        stdout: What the command had written to standard output by then.
        stderr: What it had written to standard error.
    """

    def __init__(self, stdout: str = "", stderr: str = "") -> None:
        super().__init__("Execution aborted")
        self.stdout = stdout
        self.stderr = stderr

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.stdout, self.stderr), {"args": self.args}


class SandboxPathNotFoundError(FileNotFoundError):
    """A path is known to be absent, as opposed to forbidden or out of reach.

    Args:
        path: What was looked for, for the message.
    """

    def __init__(self, path: str) -> None:
        super().__init__(f"Path not found: {path}")
        self._path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._path,)
