"""The base class of interventions."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable
from typing import Any, Literal, TypeAlias, TypeVar

from .._base.overrides import ChecksOverrides
from ..hooks.events import (
    AfterModelCallEvent,
    AfterToolCallEvent,
    BeforeInvocationEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
)
from .actions import Confirm, Deny, Guide, Proceed, Transform

_Action = TypeVar("_Action")
_Decision: TypeAlias = _Action | Awaitable[_Action]

OnError = Literal["throw", "proceed", "deny"]


class InterventionHandler(ChecksOverrides, ABC):
    """A policy for `Agent(interventions=[...])`. Give a subclass a `name`, and override any steps, sync or async."""

    @property
    @abstractmethod
    def name(self) -> str:
        """Tells an agent's handlers apart, and names the interrupts that this one raises."""

    @property
    def on_error(self) -> OnError:
        """What an exception from this handler counts as. "throw" lets it end the run."""
        return "throw"

    def before_invocation(
        self, event: BeforeInvocationEvent, **kwargs: Any
    ) -> _Decision[Proceed | Deny | Guide | Transform]:
        """Judge a request. `Deny` and `Guide` both answer it without the model.

        Args:
            event: Its `messages` are the prompt.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
        return Proceed()

    def before_model_call(
        self, event: BeforeModelCallEvent, **kwargs: Any
    ) -> _Decision[Proceed | Deny | Guide | Transform]:
        """Judge what the model is about to get. `Guide` adds a user message to it.

        Args:
            event: Its `agent.messages` are the history that will be sent.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
        return Proceed()

    def after_model_call(self, event: AfterModelCallEvent, **kwargs: Any) -> _Decision[Proceed | Guide | Transform]:
        """Judge the model's reply. `Guide` drops it and asks again.

        Args:
            event: Its `stop_response` is the reply, or None if the call failed.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
        return Proceed()

    def before_tool_call(
        self, event: BeforeToolCallEvent, **kwargs: Any
    ) -> _Decision[Proceed | Deny | Guide | Confirm | Transform]:
        """Judge a tool call. `Deny` and `Guide` both keep it from running.

        Args:
            event: Its `tool_use` has the tool's name and input.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
        return Proceed()

    def after_tool_call(self, event: AfterToolCallEvent, **kwargs: Any) -> _Decision[Proceed | Transform]:
        """Look at a tool's result, which `Transform` can replace.

        Args:
            event: Its `result` is what the model is about to be told.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """
        return Proceed()
