"""How a request can end without an answer."""

from ._compat import error_code


class CallCancelled(Exception):
    """The caller's signal was set."""


class ConnectionLost(RuntimeError):
    """The connection ended, so it is not known whether the server acted on the request."""


class ServerSilent(RuntimeError):
    """The connection stands, but nothing comes through it."""


def session_expired(error: BaseException) -> bool:
    """Tell whether an HTTP server refused a request because it does not know the session. It did not act on it."""
    # mcp 1.x reports this under a code that lacks its sign.
    refused = error_code(error) in (-32600, 32600, -32001)
    return refused and any(words in str(error).lower() for words in ("session terminated", "session not found"))


def root_cause(error: BaseException) -> BaseException:
    """Dig the first real error out of the groups that task groups wrap it in."""
    while members := getattr(error, "exceptions", None):
        error = members[0]
    return error


def describe(error: BaseException) -> str:
    """Say what went wrong, also for the many transport errors that carry no message."""
    cause = root_cause(error)
    return str(cause) or type(cause).__name__
