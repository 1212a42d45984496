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
    """The model call that is about to be made.

    Attributes:
        messages: The history that will be sent. Treat it as read-only.
        state: The agent's `state`, in which tools may have left values.
        agent: The agent that makes the call.
    """

    messages: Messages
    state: AgentState
    agent: LocalAgent


class TriggerCallback(Protocol):
    """A custom trigger. If it raises, the call goes ahead with nothing added."""

    def __call__(self, context: InjectionContext, **kwargs: Any) -> bool:
        """Tell whether to add the text to this model call.

        Args:
            context: The history and the state at this moment.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


InjectionTriggerPredicate = InjectionTrigger | Callable[[InjectionContext], bool] | TriggerCallback


class InjectionConfig(TypedDict, total=False):
    """When text is added to a model call.

    Attributes:
        trigger: "userTurn", the default, leaves out the calls that follow tool results. "everyTurn" takes all, and a
            function decides for each.
    """

    trigger: InjectionTriggerPredicate
