"""The trace that content leaves when it is taken out of the context."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

OffloadMethod = Literal["drop", "truncate", "summarize"]


class OffloadedBlock(TypedDict):
    """A note of content that was removed.

    Attributes:
        method: Whether it was dropped, truncated or summarized.
        ref: The key under which the original can be fetched, if it was archived.
        tokens: About how large the original was.
    """

    method: OffloadMethod
    ref: NotRequired[str]
    tokens: NotRequired[int]
