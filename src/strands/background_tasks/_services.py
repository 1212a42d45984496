"""What the tasks of one agent share."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._board import Board
    from ._keeper import Keeper
    from ._policy import Policy
    from ._task import Task


class Line:
    """Lets so many tasks run at once, in the order of their arrival, whichever event loop each is on."""

    def __init__(self, board: Board, places: int) -> None:
        self._changes = board.changes
        self._places = places
        self._tasks: list[Task] = []

    def join(self, task: Task) -> None:
        if task not in self._tasks:
            self._tasks.append(task)

    def has_place(self, task: Task) -> bool:
        return task in self._tasks[: self._places]

    def leave(self, task: Task) -> None:
        if task in self._tasks:
            self._tasks.remove(task)
            self._changes.announce()


class Services:
    """The settings, the list of tasks, the session and the line."""

    def __init__(self, policy: Policy, board: Board, keeper: Keeper) -> None:
        self.policy = policy
        self.board = board
        self.keeper = keeper
        self.line = Line(board, policy.max_concurrency)
