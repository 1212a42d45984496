"""When text is injected, and what its callbacks are shown."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

from typing_extensions import TypedDict

if TYPE_CHECKING:
    from ..agent.state import AgentState
    from ..types.agent import LocalAgent
    from ..types.content import Messages

InjectionTrigger = Literal["userTurn", "everyTurn"]


@dataclass
class InjectionContext:
    """The model call that is about to be made. Treat `messages` as read-only."""

    messages: Messages
    state: AgentState
    agent: LocalAgent


class TriggerCallback(Protocol):
    """A custom trigger. If it raises, the call goes ahead with nothing added."""

    def __call__(self, context: InjectionContext, **kwargs: Any) -> bool: ...


InjectionTriggerPredicate = InjectionTrigger | Callable[[InjectionContext], bool] | TriggerCallback


class InjectionConfig(TypedDict, total=False):
    """`trigger` is `"userTurn"` (the default: not after tool results), `"everyTurn"` or a predicate."""

    trigger: InjectionTriggerPredicate
