"""Recognises throttling and a full context window among a provider's errors."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ...types.exceptions import ContextWindowOverflowException, ModelThrottledException

# No arguments at all would mean `{}`, and the tool would run on its defaults.
CUT_IN_A_CALL = "The reply ended before the arguments of a tool call came"

NO_REPLY = "The server's answer held no reply. Check that the address is that of this API"

_THROTTLED = re.compile(r"rate[ _]limit|too many requests")

# Any of these SDKs may be pointed at any server, so all of them know every server's wording.
_OVERFLOW = re.compile(
    r"context[ _]length|context limit|exceeds the (available )?context (size|window)|exceed_context_size"
    r"|(prompt|input) is too long|too large for model|too many (tokens|total text bytes)"
    r"|exceed(s|ed)? (customer )?model maximum|exceeds the max_model_len"
)


class ReplyError(RuntimeError):
    """A failure that the server reported inside a reply whose HTTP status was a success."""

    def __init__(self, message: str, code: str | int | None = None) -> None:
        super().__init__(message)
        self.code = code


def raise_if_known(error: Exception, message: str, status: object, phrases: Iterable[str] = ()) -> None:
    """Raise the exception that makes the agent wait, or shorten its history, if the error calls for either."""
    text = f"{getattr(error, 'code', None) or ''} {message}".lower()
    # Throttling first: a limit on tokens per minute reads much like an overflow.
    if str(status) == "429" or _THROTTLED.search(text):
        raise ModelThrottledException(message) from error
    if _OVERFLOW.search(text) or any(phrase in text for phrase in phrases):
        raise ContextWindowOverflowException(message) from error


@contextmanager
def mapped_errors(*sdk_errors: type[Exception], phrases: Iterable[str] = ()) -> Iterator[None]:
    """Apply `raise_if_known` to an SDK's errors and to `ReplyError`. `phrases` are further signs of an overflow."""
    watched: tuple[type[Exception], ...] = (ReplyError, *sdk_errors)
    try:
        yield
    except watched as error:
        raise_if_known(error, str(error), getattr(error, "status_code", None) or getattr(error, "code", None), phrases)
        raise
