"""What the Python tool says, returns and raises."""

from typing_extensions import TypedDict

PYTHON_REPL_DESCRIPTION = (
    "Run a Python program and get back its standard output, standard error and exit code. "
    "You see only what it prints. Every call starts a new interpreter, so keep in files whatever a later call needs. "
    "The program has no keyboard, and cannot ask for input."
)


class PythonReplOutput(TypedDict):
    """A finished program.

    Attributes:
        output: Its standard output.
        error: Its standard error, which holds the traceback of an uncaught exception.
        exit_code: 0 if it succeeded.
    """

    output: str
    error: str
    exit_code: int


class PythonReplError(RuntimeError):
    """The sandbox could not run the code at all."""
