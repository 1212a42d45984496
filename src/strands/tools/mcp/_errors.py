"""How a request can end without an answer."""

from mcp.types import CONNECTION_CLOSED

from ._compat import error_code

PROBE_REFUSED = -31000
"""The code of the reply that stands for an HTTP error in answer to a probe. It is outside the protocol's range."""

STREAM_ENDED = "SSE stream ended without a response"

# The mcp package reports some failures of its own as protocol errors, under codes that servers use too.
_CLOSED_TEXTS = ("Connection closed", "SSE stream")
_UNREADABLE_TEXTS = (
    "Failed to parse JSON response",
    "Failed to parse SSE message",
    "Server returned an error response",
    "Unexpected content type",
    "server answered a request with 202",
)
_TIMEOUT_CODES = (408, -32001)  # Of mcp 1.x and 2.x. A gateway passes them on from the server behind it.


class CallCancelled(Exception):
    """The caller's signal was set."""


class ConnectionLost(RuntimeError):
    """The connection ended, so it is not known whether the server acted on the request."""


class NotSent(ConnectionLost):
    """The connection had ended before the request was made."""


class CallTimedOut(RuntimeError):
    """The time for a tool call ran out."""


class ServerSilent(RuntimeError):
    """The connection stands, but nothing comes through it."""


def session_expired(error: BaseException) -> bool:
    """Tell whether an HTTP server refused a request because it does not know the session. It did not act on it."""
    # mcp 1.x reports this under a code that lacks its sign.
    refused = error_code(error) in (-32600, 32600, -32001)
    return refused and any(words in str(error).lower() for words in ("session terminated", "session not found"))


def stream_closed(error: BaseException) -> bool:
    """Tell whether the stream that should have carried the reply was closed."""
    return error_code(error) == CONNECTION_CLOSED and str(error).startswith(_CLOSED_TEXTS)


def is_refusal(error: BaseException) -> bool:
    """Tell whether an error is the server's own answer. After any other, a request that was sent may have run."""
    if session_expired(error):
        return True
    if error_code(error) in (None, *_TIMEOUT_CODES) or stream_closed(error):
        return False
    return not str(error).startswith(_UNREADABLE_TEXTS)


def root_cause(error: BaseException) -> BaseException:
    """Dig the first real error out of the groups that task groups wrap it in."""
    while members := getattr(error, "exceptions", None):
        error = members[0]
    return error


def describe(error: BaseException) -> str:
    """Say what went wrong, also for the many transport errors that carry no message."""
    cause = root_cause(error)
    return str(cause) or type(cause).__name__
