"""What the shell tool says, returns and raises."""

from typing_extensions import TypedDict

SANDBOX_SHELL_DESCRIPTION = (
    "Run a shell command and get back its standard output, standard error and exit code. "
    "Every call starts a new shell with no keyboard: a `cd` or a variable lasts only for that call, "
    "and a command that prompts gets no answer."
)


class ShellOutput(TypedDict):
    """A finished command.

    Attributes:
        output: What it wrote to standard output.
        error: What it wrote to standard error, which need not mean that it failed.
        exit_code: 0 for success.
    """

    output: str
    error: str
    exit_code: int


class ShellExecutionError(RuntimeError):
    """The sandbox could not run a command at all."""
