"""What the children of one pass have raised, and which of it later passes are to see again."""

import asyncio
import sys
from typing import Any, NamedTuple

from .._base.cancel import CancelToken
from .._base.waiting import now
from ._errors import CutOff
from ._records import ChildRecord


class _Failure(NamedTuple):
    """`cancels` is shared by the failures between two steps of the tool, and has the cancellations seen meanwhile."""

    error: Exception
    cancels: list[BaseException]


class Failures:
    """A child that has failed is tried again on the next pass, unless the tool has built on its failure.

    Attributes:
        of_resumed: What the children raised that were taken up from an earlier pass.
        at_work: The task of each child that is running.
    """

    def __init__(self, signal: CancelToken, task: asyncio.Task[Any] | None) -> None:
        """`signal` and `task` are those of the tool."""
        self.of_resumed: list[BaseException] = []
        self.at_work: dict[ChildRecord, asyncio.Task[Any] | None] = {}
        self._raised: dict[ChildRecord, _Failure] = {}
        self._cancels: list[BaseException] = []
        self._signal, self._task, self._began = signal, task, now()
        self._requests_at_start = _cancel_requests(task)
        self._requests_at_cleanup: int | None = None
        self._built_on: set[ChildRecord] = set()

    def note(self, child: ChildRecord, error: Exception) -> None:
        self._raised[child] = _Failure(error, self._cancels)

    def note_cancel(self, child: ChildRecord, cancel: asyncio.CancelledError) -> None:
        self._cut_off(child).cancels.append(cancel)

    def forget(self, child: ChildRecord) -> None:
        """The child has come to an end of its own, perhaps in spite of a cancel."""
        child.error = None
        self._raised.pop(child, None)

    def go_on(self) -> None:
        """The tool takes a new step, which it may owe to a child's failure. So later passes get that failure again."""
        for child, task in self.at_work.copy().items():
            if child.is_at_work and _is_being_cancelled(task) and not self._signal.is_set():
                self._cut_off(child)
        for child, failure in self._raised.copy().items():
            child.error = failure.error
        if (requests := _cancel_requests(self._task)) <= self._requests_at_start:
            self._built_on, self._requests_at_cleanup = set(self._raised), None
        elif self._requests_at_cleanup is None:
            self._requests_at_cleanup = requests
        if isinstance(handled := sys.exc_info()[1], asyncio.CancelledError):
            self._cancels.append(handled)
        self._cancels = []

    def let_out(self, errors: list[BaseException]) -> bool:
        """Tell whether the tool has raised the error of a resumed child. That child is tried again next time."""
        let_out = [failure for failure in self.of_resumed if any(failure is error for error in errors)]
        since = False
        for child, (error, _) in self._raised.copy().items():
            is_let_out = any(error is failure for failure in let_out)
            since = since or is_let_out
            if is_let_out or (since and isinstance(error, CutOff)):  # A task group cancels the siblings.
                child.error = None
        return bool(let_out)

    def end_with(self, cancel: BaseException) -> None:
        """A cancel that ends the tool came from above. The steps since were cleanup, and its children are to go on.

        After a second cancel they do not: the tool may have swallowed the first, and had their work done otherwise.
        """
        is_the_first = self._requests_at_cleanup == _cancel_requests(self._task)
        for child, failure in self._raised.copy().items():
            # The count sees through tasks, which raise cancels of their own. On Python 3.10 there is only the object.
            if (is_the_first and child not in self._built_on) or cancel in failure.cancels:
                self.forget(child)

    def _cut_off(self, child: ChildRecord) -> _Failure:
        # The tool's deadline may have begun before the child did.
        return self._raised.setdefault(child, _Failure(CutOff(now() - self._began), self._cancels))


def _cancel_requests(task: asyncio.Task[Any] | None) -> int:
    return getattr(task, "cancelling", int)()


def _is_being_cancelled(task: asyncio.Task[Any] | None) -> bool:
    if sys.version_info >= (3, 11):
        return _cancel_requests(task) > 0
    awaited = getattr(task, "_fut_waiter", None)  # Python 3.10 has no public way to tell.
    return getattr(task, "_must_cancel", False) or (awaited is not None and awaited.cancelled())
