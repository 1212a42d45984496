"""Stages, their three phases, and the shapes of handlers."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any, Generic, TypeVar

TContext = TypeVar("TContext")
TResult = TypeVar("TResult")
TEvent = TypeVar("TEvent")

MiddlewareInputHandler = Callable[[TContext], TContext | Awaitable[TContext]]
MiddlewareOutputHandler = Callable[[TResult], TResult | Awaitable[TResult]]
MiddlewareNext = Callable[[TContext], AsyncGenerator[TEvent, None]]
MiddlewareHandler = Callable[[TContext, MiddlewareNext[TContext, TEvent]], AsyncGenerator[TEvent, None]]


class Phase(Generic[TContext, TResult, TEvent]):
    """One of the three places at which a handler can be registered on a `stage`.

    Args:
        stage: The stage whose `Input`, `Wrap` or `Output` this is.
    """

    def __init__(self, stage: "MiddlewareStage[TContext, TResult, TEvent]") -> None:
        self.stage = stage


class MiddlewareInputPhase(Phase[TContext, TResult, TEvent]):
    """For a function from the context to the context that is used instead. These run first."""


class MiddlewareWrapPhase(Phase[TContext, TResult, TEvent]):
    """For an async generator of the context and the next handler. The first registered is the outermost."""


class MiddlewareOutputPhase(Phase[TContext, TResult, TEvent]):
    """For a function from the result to the result that is used instead. These run last."""


class MiddlewareStage(Generic[TContext, TResult, TEvent]):
    """A step that can be wrapped. Registering on the stage itself is the same as on its `Wrap`.

    Args:
        name: Shown in its `repr`.
        result_type: The wrapper that `Output` handlers get and have to give back.
        result_event: The class of the event that carries the step's result.
    """

    def __init__(self, name: str, *, result_type: type[TResult], result_event: type[Any]) -> None:
        self.name = name
        self.result_type = result_type
        self.result_event = result_event
        self.Input = MiddlewareInputPhase(self)
        self.Wrap = MiddlewareWrapPhase(self)
        self.Output = MiddlewareOutputPhase(self)

    def __repr__(self) -> str:
        return f"MiddlewareStage({self.name!r})"
