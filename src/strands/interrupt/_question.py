"""A question, and the exceptions that carry a pause out of user code."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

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
REPLAY_DIVERGED = "replay_diverged"
CHILD = "child"
HANDMADE = "handmade"
KINDS = frozenset(
    {BEFORE_MODEL, BEFORE_TOOLS, BEFORE_TOOL, MIDDLEWARE, TOOL, AFTER_TOOL, BEFORE_NODE}
    | {UNKNOWN_OUTCOME, REPLAY_DIVERGED, CHILD, HANDMADE}
)


class Origin(NamedTuple):
    """What is known of a question beyond its four fields.

    Attributes:
        kind: Who asked. Empty until a call owns the question.
        reason: The reason as it was asked, out of the caller's reach.
        schema: What the answer has to satisfy or, for an approval, an edited input.
        owner_distance: How many callers up the question has to go before anything may answer it.
        repeated: It has been asked again with an equal reason, so that reason holds no timestamp.
        exact: Its asker has said that another reason is another question.
        defaults: For an approval, what the tool will fill in. None if the release that asked did not store them.
        reruns: The tools that an answer will enter again, though they have not declared that they may be.
        rules: Who may answer and how, one for each policy that asked. `_rules.py` describes them.
        requester: On whose behalf the run works.
        votes: The answers so far of a question that needs several, each with its "by", "response" and "remember".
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
    repeated: bool = False
    exact: bool = False
    defaults: dict[str, Any] | None = None
    reruns: Sequence[str] = ()
    rules: Sequence[dict[str, Any]] = ()
    requester: str | None = None
    votes: Sequence[dict[str, Any]] = ()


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
    """A question that a run has paused on.

    Attributes:
        id: Names the question in an answer. An agent never issues one twice in a session.
        name: The name that its asker gave it.
        reason: What the person needs to know to answer.
        response: The answer. The question is open while this is None.
    """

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

    @property
    def defaults(self) -> dict[str, Any]:
        """For an approval: the values that the tool will use for the arguments that the call leaves out."""
        return copy_tree(self._origin.defaults or {})  # type: ignore[no-any-return]

    @property
    def reruns(self) -> list[str]:
        """The tools, top first, whose code an answer will run again, and which have not declared that this is safe."""
        return list(self._origin.reruns)

    @property
    def requested_by(self) -> str | None:
        """The `requested_by` in the invocation state of the top call, if a policy asked and there was one."""
        return self._origin.requester

    @property
    def approved_by(self) -> list[str]:
        """Who has voted so far, on a question that needs several people."""
        return [vote["by"] for vote in self._origin.votes if vote["by"] is not None]

    def respond(self, value: Any, *, by: str | None = None) -> InterruptResponseContent:
        """Build the block that answers this question. Pass a list of blocks to the agent as its prompt.

        Args:
            value: The answer, which may be anything but None.
            by: Who gives it. The name is recorded and checked against the question's rules, but not verified.
        """
        block: InterruptResponseContent = {"interruptResponse": {"interruptId": self.id, "response": value}}
        if by is not None:
            block["interruptResponse"]["by"] = by
        return block

    def approve(
        self,
        input: dict[str, Any] | None = None,
        by: str | None = None,
        *,
        remember: Literal["tool", "input"] | None = None,
    ) -> InterruptResponseContent:
        """Build a yes to a `RequireApproval` question.

        Args:
            input: Replaces the tool's whole input. Hooks and policies see it before it runs.
            by: Who approves.
            remember: Also approve later calls in this session: all of this "tool", or those with this very "input".
                The policy has to have `allow_remember=True`.

        Raises:
            ValueError: The question is of another kind, whose asker would not understand this.
        """
        if self._origin.kind and not self._origin.approval:
            raise not_an_approval(self)
        return self.respond(approval(input, by, remember))

    def reject(self, message: str | None = None, by: str | None = None) -> InterruptResponseContent:
        """Build a no that the loop itself enforces, whoever asked.

        Args:
            message: What the model is told. By default, that a person rejected the call and that it is not to retry.
            by: Who rejects.
        """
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
    """Leaves a hook or tool that has asked a question. Like a cancellation, it passes `except Exception`.

    Args:
        interrupt: The question, which reaches the caller in `result.interrupts`.
    """

    def __init__(self, interrupt: Interrupt) -> None:
        super().__init__(interrupt)
        self.interrupt = interrupt


class CascadedInterruptException(BaseException):
    """Leaves a tool whose sub-agents have asked questions. It too passes `except Exception`.

    Args:
        interrupts: The open questions of those sub-agents.
    """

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
