"""Splits a body into JSON values, for the providers that have no SDK to do it."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

from .errors import ReplyError

_DONE = "[DONE]"
# What may stand between values: space, comments, the other fields of an event, keep-alives, and a value's own label.
_BETWEEN = re.compile(
    r"(?:\s+|(?:|event|id|retry):[^\n]*\n|data:(?! *\[DONE\])[^{\n]*\n|data:|(?P<error>error:))*",
)
_decode = json.JSONDecoder().raw_decode


class Frames:
    """Takes server-sent events, JSON lines or bare JSON, cut at any byte. `ended` says that the end mark came."""

    def __init__(self) -> None:
        self.ended = False
        self._characters = codecs.getincrementaldecoder("utf-8")()
        self._rest = ""

    def feed(self, data: bytes) -> Iterator[Any]:
        text, position = self._rest + self._characters.decode(data), 0
        while not self.ended and (gap := _BETWEEN.match(text, position)):
            self.ended = text.startswith(_DONE, gap.end())
            try:
                value, position = _decode(text, gap.end())
            except ValueError:
                break
            yield {"error": value} if gap["error"] else value
        self._rest = text[position:]

    def finish(self) -> None:
        """Refuse a body with a piece that could not be read: it may have been part of a tool's arguments."""
        if not self.ended and (unread := _BETWEEN.sub("", self._rest + "\n", count=1)):
            raise ReplyError(f"The reply is cut short or is not JSON, from here on: {unread[:200]!r}")
