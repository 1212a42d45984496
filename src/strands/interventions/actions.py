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
    """Take `True`, "y" and "yes" for approval, and nothing else."""
    return response is True or is_one_of(response, "y", "yes")


def is_one_of(response: Any, *words: str) -> bool:
    """Compare a typed answer with lower-case words, whatever its case and the space around it."""
    return isinstance(response, str) and response.strip().lower() in words


@dataclass(frozen=True)
class Proceed:
    """No objection: the next handler has its say."""

    type: str = field(default="proceed", init=False)
    reason: str | None = None


@dataclass(frozen=True)
class Deny:
    """Cancel the step, with `reason` in the place of its result. Later handlers are not asked."""

    type: str = field(default="deny", init=False)
    reason: str = ""


@dataclass(frozen=True)
class Guide:
    """Give the model `feedback`. After a model call this retries it, so a handler must at some point relent."""

    type: str = field(default="guide", init=False)
    feedback: str = ""
    reason: str | None = None


@dataclass(frozen=True)
class Confirm:
    """Pause before a tool and put `prompt` to a person, unless `response` already holds their answer."""

    type: str = field(default="confirm", init=False)
    prompt: str = ""
    reason: str | None = None
    response: Any = None
    evaluate: Callable[[Any], bool] | None = default_evaluate


@dataclass(frozen=True)
class Transform:
    """Have `apply` change the event before the next handler sees it."""

    type: str = field(default="transform", init=False)
    apply: Callable[[LifecycleEvent], None] = lambda _event: None
    reason: str | None = None


InterventionAction = Proceed | Deny | Guide | Confirm | Transform
