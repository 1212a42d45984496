"""What the children of one pass have raised, and which of it later passes are to see again."""

import asyncio
import sys

from ._errors import CutOff
from ._scope import Entry


class Failures:
    """A child that has failed is tried again on the next pass, unless the tool has built on its failure.

    Attributes:
        of_resumed: What the children raised that were taken up from an earlier pass.
    """

    def __init__(self) -> None:
        self.of_resumed: list[BaseException] = []
        self._raised: list[tuple[Entry, Exception]] = []

    def note(self, entry: Entry, error: Exception) -> None:
        self._raised.append((entry, error))

    def go_on(self) -> None:
        """The tool takes a new step, which it may owe to a child's failure. So later passes get that failure again."""
        if isinstance(sys.exc_info()[1], asyncio.CancelledError):
            return  # It is only cleaning up, and the same answers are to continue its children.
        for entry, error in self._raised:
            entry.error = error

    def let_out(self, errors: list[BaseException]) -> bool:
        """Tell whether the tool has raised the error of a resumed child. That child is tried again next time."""
        let_out = [failure for failure in self.of_resumed if any(failure is error for error in errors)]
        since = False
        for entry, error in self._raised:
            is_let_out = any(error is failure for failure in let_out)
            since = since or is_let_out
            if is_let_out or (since and isinstance(error, CutOff)):  # A task group cancels the siblings.
                entry.error = None
        return bool(let_out)
