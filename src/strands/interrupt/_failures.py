"""What the children of one attempt have raised, and which of it later attempts are to see again."""

from __future__ import annotations

from .._base.waiting import now
from ._errors import CutOff
from ._records import ChildRecord


class Failures:
    """A child that has failed is continued in the next attempt, unless its failure is pinned.

    A failure is pinned once the body takes a further step (a new child, or a `once`), because that step may be doing
    the failed child's work. A later attempt then gets the same failure again, and the child runs nothing.

    Attributes:
        of_resumed: What the children raised that were taken up from an earlier attempt.
    """

    def __init__(self) -> None:
        self.of_resumed: list[BaseException] = []
        self._errors: dict[ChildRecord, Exception] = {}
        self._began = now()
        self._steps_taken = 0
        self._steps_at_start: dict[ChildRecord, int] = {}
        self._pinned_before_stop: set[ChildRecord] | None = None

    def note_start(self, child: ChildRecord) -> None:
        self._steps_at_start[child] = self._steps_taken

    def note_error(self, child: ChildRecord, error: Exception) -> None:
        self._errors[child] = error

    def note_cancel(self, child: ChildRecord, *, by_its_tool: bool) -> None:
        # The seconds count from the attempt's first step, since the tool's deadline may have begun before the child.
        error = self._errors[child] = CutOff(now() - self._began)
        # A tool need not wait for a task that it has cancelled, so the replacement may have started already.
        if by_its_tool and self._steps_taken > self._steps_at_start[child]:
            child.error = error

    def note_stop(self) -> None:
        """The step is about to cancel the body. Any step that the body takes from now on may be mere cleanup."""
        if self._pinned_before_stop is None:
            self._pinned_before_stop = {child for child in self._errors.copy() if child.error is not None}

    def forget(self, child: ChildRecord) -> None:
        """The child has come to an end of its own, perhaps in spite of a cancel."""
        child.error = None
        self._errors.pop(child, None)

    def pin_failures(self) -> None:
        """The body takes a new step."""
        self._steps_taken += 1
        for child, error in self._errors.copy().items():
            child.error = error

    def unpin_cleanup(self) -> None:
        """The body has let the step's cancel out, so its steps since then were cleanup and replaced no child."""
        for child in self._errors.keys() - (self._pinned_before_stop or ()):
            self.forget(child)

    def unpin_propagated(self, errors: list[BaseException]) -> bool:
        """Tell whether the body has raised the error of a resumed child. That child is continued next time."""
        propagated = [failure for failure in self.of_resumed if any(failure is error for error in errors)]
        follows_propagated = False
        for child, error in self._errors.copy().items():
            is_propagated = any(error is failure for failure in propagated)
            follows_propagated = follows_propagated or is_propagated
            # A task group cancels the siblings of a task that has failed.
            if is_propagated or (follows_propagated and isinstance(error, CutOff)):
                child.error = None
        return bool(propagated)
