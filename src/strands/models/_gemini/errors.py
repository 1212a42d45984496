"""Gemini's failures as the exceptions that the agent acts on."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from google.genai.errors import APIError

from ...types.exceptions import ContextWindowOverflowException, ModelNetworkException, ModelThrottledException

_BUSY = (429, 503, "RESOURCE_EXHAUSTED", "UNAVAILABLE")

# The SDK sends through whichever of these is installed. A slow answer is left out: waiting again rarely helps.
_HTTPX_ERRORS = ("NetworkError", "RemoteProtocolError", "ConnectTimeout")
_NETWORK_ERRORS = {
    "httpx": _HTTPX_ERRORS,
    "httpx2": _HTTPX_ERRORS,
    "aiohttp": (
        "ClientOSError",
        "ClientConnectionResetError",
        "ClientPayloadError",
        "ServerDisconnectedError",
        "ConnectionTimeoutError",
    ),
}


@contextmanager
def mapped_errors() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        message = error.message or str(error)
        if error.code in _BUSY or error.status in _BUSY:
            raise ModelThrottledException(message) from error
        if "exceeds the maximum number of tokens" in message:
            raise ContextWindowOverflowException(message) from error
        raise
    except Exception as error:
        if _is_network_failure(error):
            raise ModelNetworkException(str(error) or type(error).__name__) from error
        raise


def _is_network_failure(error: Exception) -> bool:
    return any(
        isinstance(error, getattr(sys.modules.get(library), name, ()))
        for library, names in _NETWORK_ERRORS.items()
        for name in names
    )
