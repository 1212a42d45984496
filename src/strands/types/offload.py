"""The trace that content leaves when it is taken out of the context."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

OffloadMethod = Literal["drop", "truncate", "summarize"]


class OffloadedBlock(TypedDict):
    """How content was removed, how large it was, and the `ref` under which it can be fetched."""

    method: OffloadMethod
    ref: NotRequired[str]
    tokens: NotRequired[int]
