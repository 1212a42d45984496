"""A question, and the exceptions that carry a pause out of user code."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.codec import copy_tree
from ._decisions import approval, rejection

if TYPE_CHECKING:
    from typing_extensions import Self

    from ..types.interrupt import InterruptResponseContent
    from ..types.tools import ToolUse

# Who asked. The first seven are also the middle of an interrupt's id.
BEFORE_MODEL = "before_model_call"
BEFORE_TOOLS = "before_tools"
BEFORE_TOOL = "before_tool_call"
MIDDLEWARE = "middleware_execute_tool"
TOOL = "tool_call"
AFTER_TOOL = "after_tool_call"
BEFORE_NODE = "before_node_call"
UNKNOWN_OUTCOME = "outcome_unknown"
CHILD = "child"
HANDMADE = "handmade"


class Origin(NamedTuple):
    """What is known of a question beyond its four fields.

    Attributes:
        kind: Who asked. Empty until a scope owns the question.
        reason: The reason as it was asked, out of the caller's reach.
        schema: What the answer has to satisfy or, for an approval, an edited input.
        hops: How many callers up the question has to go before anything may answer it.
        exact: It has been asked again with an equal reason, so that reason holds no timestamp.
    """

    kind: str = ""
    path: Sequence[str] = ()
    tool_use: ToolUse | None = None
    reason: Any = None
    schema: dict[str, Any] | None = None
    approval: bool = False
    asked_at: float | None = None
    expires_at: float | None = None
    owner_distance: int = 0
    exact: bool = False


class _HasOrigin:
    """Keeps the origin out of equality, `repr`, `asdict` and `vars`, which show an interrupt's four fields alone."""

    __slots__ = ("_origin",)

    _origin: Origin

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        question = super().__new__(cls)
        question._origin = _UNKNOWN
        return question


_UNKNOWN = Origin()


@dataclass
class Interrupt(_HasOrigin):
    """A question that a run has paused on. It is open while `response` is None."""

    id: str
    name: str
    reason: Any = None
    response: Any = None

    @property
    def path(self) -> list[str]:
        """The names of the agents from the top down to the one that asked."""
        return list(self._origin.path)

    @property
    def tool_use(self) -> ToolUse | None:
        """A copy of the tool call that the question is about, if it is about one."""
        return copy_tree(self._origin.tool_use)  # type: ignore[no-any-return]

    @property
    def expires_at(self) -> float | None:
        """When the question counts as rejected, in seconds since the epoch."""
        return self._origin.expires_at

    def respond(self, value: Any) -> InterruptResponseContent:
        """Build the block that answers this question. Pass a list of blocks to the agent as its prompt."""
        return {"interruptResponse": {"interruptId": self.id, "response": value}}

    def approve(self, input: dict[str, Any] | None = None, by: str | None = None) -> InterruptResponseContent:
        """Build a yes to a `RequireApproval` question. `input` replaces the tool's whole input.

        Raises:
            ValueError: The question is of another kind, whose asker would not understand this.
        """
        if self._origin.kind and not self._origin.approval:
            raise not_an_approval(self)
        return self.respond(approval(input, by))

    def reject(self, message: str | None = None, by: str | None = None) -> InterruptResponseContent:
        """Build a no that the loop itself enforces, whoever asked. The model is told the message."""
        return self.respond(rejection(message, by))

    def to_dict(self) -> dict[str, Any]:
        """Give the four fields, copied."""
        reason, response = copy.deepcopy((self.reason, self.response))
        return {"id": self.id, "name": self.name, "reason": reason, "response": response}


def not_an_approval(question: Interrupt) -> ValueError:
    return ValueError(
        f"{question.name!r} was not asked by RequireApproval, so approve() means nothing to its asker. "
        "Use respond(value) with the value that it expects."
    )


class InterruptException(BaseException):
    """Leaves a hook or tool that has asked a question. Like a cancellation, it passes `except Exception`."""

    def __init__(self, interrupt: Interrupt) -> None:
        super().__init__(interrupt)
        self.interrupt = interrupt


class CascadedInterruptException(BaseException):
    """Leaves a tool whose sub-agents have asked questions. It too passes `except Exception`."""

    def __init__(self, interrupts: Sequence[Interrupt]) -> None:
        super().__init__(interrupts)
        self.interrupts = list(interrupts)


class Halt(BaseException):
    """Leaves every tool up to the top with no result, so that the pause stays as it is.

    The caller at the top gets `error`. None stands for a cancel, which gives a result instead.
    """

    def __init__(self, error: Exception | None) -> None:
        super().__init__(error)
        self.error = error


def questions_in(error: BaseException) -> list[Interrupt] | None:
    """Give the questions that an exception carries, also from within groups. None if it is no pause."""
    if isinstance(error, InterruptException):
        return [error.interrupt]
    if isinstance(error, CascadedInterruptException):
        return error.interrupts
    members = error.exceptions if type(error).__name__.endswith("Group") and hasattr(error, "exceptions") else ()
    found = [questions for member in members if (questions := questions_in(member)) is not None]
    return [question for questions in found for question in questions] if found else None
