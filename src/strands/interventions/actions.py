"""What a handler can decide. Except in `Deny`, a `reason` is a note for your own logs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..hooks.events import (
    AfterModelCallEvent,
    AfterToolCallEvent,
    BeforeInvocationEvent,
    BeforeModelCallEvent,
    BeforeToolCallEvent,
)

__all__ = [
    "Confirm",
    "Deny",
    "Guide",
    "InterventionAction",
    "LifecycleEvent",
    "Proceed",
    "Transform",
    "default_evaluate",
]

LifecycleEvent = (
    BeforeInvocationEvent | BeforeModelCallEvent | AfterModelCallEvent | BeforeToolCallEvent | AfterToolCallEvent
)


def default_evaluate(response: Any) -> bool:
    """Take `True`, "y" and "yes" for approval, and nothing else.

    Args:
        response: A person's answer. Case and the space around a word do not matter.
    """
    return response is True or is_one_of(response, "y", "yes")


def is_one_of(response: Any, *words: str) -> bool:
    """Compare a typed answer with lower-case words, whatever its case and the space around it."""
    return isinstance(response, str) and response.strip().lower() in words


@dataclass(frozen=True)
class Proceed:
    """No objection: the next handler has its say.

    Attributes:
        type: Names the kind of action. It is set by the class.
        reason: A note for your own logs. The model never sees it.
    """

    type: str = field(default="proceed", init=False)
    reason: str | None = None


@dataclass(frozen=True)
class Deny:
    """Cancel the step, with `reason` in the place of its result. Later handlers are not asked.

    Attributes:
        type: Names the kind of action. It is set by the class.
        reason: Why, in words that the model or the caller reads after "DENIED: ".
    """

    type: str = field(default="deny", init=False)
    reason: str = ""


@dataclass(frozen=True)
class Guide:
    """Give the model `feedback`. After a model call this retries it, so a handler must at some point relent.

    Attributes:
        type: Names the kind of action. It is set by the class.
        feedback: What the model should do differently. It is sent with the handler's name in front.
        reason: A note for your own logs. The model never sees it.
    """

    type: str = field(default="guide", init=False)
    feedback: str = ""
    reason: str | None = None


@dataclass(frozen=True)
class Confirm:
    """Pause before a tool and put `prompt` to a person, unless `response` already holds their answer.

    Attributes:
        type: Names the kind of action. It is set by the class.
        prompt: The question, which becomes the `reason` of the interrupt.
        reason: A note for your own logs. The model never sees it.
        response: An answer that is known already. The run does not pause then.
        evaluate: Tells whether an answer lets the tool run. By default only True, "y" and "yes" do.
    """

    type: str = field(default="confirm", init=False)
    prompt: str = ""
    reason: str | None = None
    response: Any = None
    evaluate: Callable[[Any], bool] | None = default_evaluate


@dataclass(frozen=True)
class Transform:
    """Have `apply` change the event before the next handler sees it.

    Attributes:
        type: Names the kind of action. It is set by the class.
        apply: A function that edits the event in place, within the fields that hooks may set.
        reason: A note for your own logs. The model never sees it.
    """

    type: str = field(default="transform", init=False)
    apply: Callable[[LifecycleEvent], None] = lambda _event: None
    reason: str | None = None


InterventionAction = Proceed | Deny | Guide | Confirm | Transform
