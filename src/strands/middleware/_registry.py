"""The middleware of one agent, and the chain that it forms."""

import inspect
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack, aclosing
from typing import Any

from .._base.settle import settled
from .types import MiddlewareInputPhase, MiddlewareNext, MiddlewareOutputPhase, MiddlewareStage, Phase

Stage = MiddlewareStage[Any, Any, Any]
Handler = Callable[..., Any]


class MiddlewareRegistry:
    def __init__(self) -> None:
        self._handlers: dict[Stage, tuple[list[Handler], list[Handler], list[Handler]]] = {}

    def add_middleware(self, stage_or_phase: Any, handler: Handler) -> None:
        stage = stage_or_phase.stage if isinstance(stage_or_phase, Phase) else stage_or_phase
        if not isinstance(stage, MiddlewareStage):
            raise TypeError(f"Expected a stage such as InvokeModelStage, or a phase of one; got {stage_or_phase!r}")
        inputs, wraps, outputs = self._handlers.setdefault(stage, ([], [], []))
        if isinstance(stage_or_phase, MiddlewareInputPhase):
            inputs.append(handler)
        elif isinstance(stage_or_phase, MiddlewareOutputPhase):
            outputs.insert(0, handler)  # They unwind, like the wraps.
        else:
            wraps.append(handler)

    def handlers_of(self, stage: Stage) -> list[tuple[Any, Handler]]:
        """Give the arguments with which `add_middleware` would make the same chain on another agent."""
        inputs, wraps, outputs = self._handlers.get(stage, ([], [], []))
        phases = [(stage.Input, inputs), (stage.Wrap, wraps), (stage.Output, outputs[::-1])]
        return [(phase, handler) for phase, handlers in phases for handler in handlers]

    def wraps(self, stage: Stage) -> bool:
        return stage in self._handlers

    async def invoke(self, stage: Stage, context: Any, terminal: MiddlewareNext[Any, Any]) -> AsyncGenerator[Any, None]:
        """Yield the events of the stage's chain around `terminal`."""
        inputs, wraps, outputs = (list(handlers) for handlers in self._handlers.get(stage, ([], [], [])))
        for handler in inputs:
            context = await _transformed(handler, context, type(context))
        async with AsyncExitStack() as opened:  # Handlers seldom close the generator that they were iterating.

            def link(position: int) -> MiddlewareNext[Any, Any]:
                def start(given: Any) -> AsyncGenerator[Any, None]:
                    events = terminal(given) if position == len(wraps) else wraps[position](given, link(position + 1))
                    if inspect.isasyncgen(events):
                        opened.push_async_exit(aclosing(events))
                    return events

                return start

            async for event in link(0)(context):
                if isinstance(event, stage.result_event):
                    for handler in outputs:
                        event = (await _transformed(handler, stage.result_type(event), stage.result_type)).result
                yield event


async def _transformed(handler: Handler, value: Any, expected: type) -> Any:
    changed = await settled(handler(value))
    if not isinstance(changed, expected):
        raise TypeError(f"Middleware handler {handler!r} must return {expected.__name__}, not {type(changed).__name__}")
    return changed
