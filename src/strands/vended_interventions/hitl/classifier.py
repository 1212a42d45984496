"""Deciding which tool calls are worth a person's time."""

from __future__ import annotations

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    from ...hooks.events import BeforeToolCallEvent
    from ...models.model import Model


@dataclass
class ClassifierResult:
    """A classifier's verdict on one tool call.

    Attributes:
        requires_human_in_the_loop: Whether to ask a person.
        reason: Becomes part of the question.
    """

    requires_human_in_the_loop: bool
    reason: str | None = None


@runtime_checkable
class HumanInTheLoopClassifier(Protocol):
    """A function, sync or async. If it raises or returns anything else, the person is asked."""

    def __call__(self, event: BeforeToolCallEvent, **kwargs: Any) -> ClassifierResult | Awaitable[ClassifierResult]:
        """Tell whether a person has to be asked about a call.

        Args:
            event: Its `tool_use` has the tool's name and input.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


@dataclass
class LLMClassifierConfig:
    """Has a model decide which calls to ask about.

    Attributes:
        system_prompt: Replaces the built-in rules.
        model: The default is the agent's `aux_model`.
    """

    system_prompt: str | None = None
    model: Model | None = None
