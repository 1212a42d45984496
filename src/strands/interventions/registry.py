"""Runs an agent's handlers from its hooks."""

import logging
from dataclasses import dataclass
from typing import Any, get_args

from .._base.settle import settled
from ..hooks import events
from ..hooks.registry import HookOrder, HookRegistry
from ._steps import earlier_question, hold_to, still_undecided, tell_model, unread_answer
from .actions import Confirm, Deny, Guide, InterventionAction, Proceed, Transform, default_evaluate
from .handler import InterventionHandler, OnError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Step:
    """A method of handlers, its event, and the decisions that mean something there besides `Transform`."""

    method: str
    event_type: type[Any]
    decisions: tuple[type, ...]
    cancel_field: str = ""


_STEPS = (
    _Step("before_invocation", events.BeforeInvocationEvent, (Deny, Guide), "cancel"),
    _Step("before_model_call", events.BeforeModelCallEvent, (Deny, Guide), "cancel"),
    _Step("after_model_call", events.AfterModelCallEvent, (Guide,)),
    _Step("before_tool_call", events.BeforeToolCallEvent, (Deny, Guide, Confirm), "cancel_tool"),
    _Step("after_tool_call", events.AfterToolCallEvent, ()),
)


class InterventionRegistry:
    """Adds one hook for each step that some handler overrides. Handlers sit closer to the step than other hooks.

    Args:
        handlers: The policies, in the order in which they are asked.
        hook_registry: The agent's callbacks, to which the hooks are added at once.

    Raises:
        TypeError: One is not an `InterventionHandler`.
        ValueError: Two have the same name, or one has an unknown `on_error`.
    """

    def __init__(self, handlers: list[InterventionHandler], hook_registry: HookRegistry) -> None:
        self._handlers = [*handlers]
        _check(self._handlers)
        for step in _STEPS:
            if members := [handler for handler in self._handlers if _overrides(handler, step.method)]:
                order = HookOrder.INTERVENTION_INPUT if step.cancel_field else HookOrder.INTERVENTION_OUTPUT
                hook_registry.add_callback(step.event_type, _Panel(step, members).decide, order=order)

    @property
    def handlers(self) -> list[InterventionHandler]:
        """A copy of the list, in the order in which they are asked."""
        return [*self._handlers]


class _Panel:
    """The handlers of one step."""

    def __init__(self, step: _Step, handlers: list[InterventionHandler]) -> None:
        self._step = step
        self._handlers = handlers

    async def decide(self, event: Any) -> None:
        step = self._step
        feedback = []
        for handler in self._handlers:
            action = await (self._hear_on_call if Confirm in step.decisions else self._hear)(handler, event)
            if isinstance(action, Proceed):
                continue
            if not isinstance(action, step.decisions):
                logger.warning("%s.%s: %s has no effect at this step", handler.name, step.method, action.type)
            elif isinstance(action, Guide):
                feedback.append(f"[{handler.name}] {action.feedback}")
            elif isinstance(action, Deny):
                return setattr(event, step.cancel_field, f"DENIED: {action.reason}")
            elif isinstance(action, Confirm) and action.response is None and still_undecided(event):
                return None
            elif isinstance(action, Confirm) and not await _confirmed(handler, action, event):
                return setattr(event, step.cancel_field, f"CONFIRMATION_FAILED: {action.prompt}")
        if feedback:
            await self._guide(event, "\n".join(feedback))

    async def _hear_on_call(self, handler: InterventionHandler, event: Any) -> Proceed | Deny | Guide | Confirm:
        """Keep to what the handler has asked about this call, even if it would not ask now."""
        if (earlier := earlier_question(event, handler.name)) is None:
            return await self._hear(handler, event)
        hold_to(earlier, event)
        action = await self._hear(handler, event)
        if isinstance(action, Proceed) and not default_evaluate(unread_answer(earlier, event, otherwise=True)):
            return Deny(f"A person did not approve: {earlier.reason}")
        return action

    async def _hear(self, handler: InterventionHandler, event: Any) -> Proceed | Deny | Guide | Confirm:
        """Get a handler's decision. A `Transform` is carried out here, under the handler's error policy."""
        try:
            action = await settled(getattr(handler, self._step.method)(event))
            if isinstance(action, Transform):
                await settled(action.apply(event))  # type: ignore[func-returns-value]
                return Proceed()
        except Exception as error:
            _tolerate(handler, error)
            return Deny(f"Handler threw: {error}") if handler.on_error == "deny" else Proceed()
        if not isinstance(action, InterventionAction):
            raise TypeError(
                f"'{handler.name}.{self._step.method}' returned {action!r}; return an action, such as Proceed()"
            )
        return action  # type: ignore[return-value]

    async def _guide(self, event: Any, feedback: str) -> None:
        if isinstance(event, events.AfterModelCallEvent):
            event.retry = True
        elif not isinstance(event, events.BeforeModelCallEvent):
            return setattr(event, self._step.cancel_field, f"GUIDANCE: {feedback}")
        await tell_model(event, feedback)


async def _confirmed(handler: InterventionHandler, confirm: Confirm, event: events.BeforeToolCallEvent) -> bool:
    answer = event.interrupt(handler.name, confirm.prompt, confirm.response)
    try:
        return bool(await settled((confirm.evaluate or default_evaluate)(answer)))
    except Exception as error:
        _tolerate(handler, error)
        return False


def _overrides(handler: InterventionHandler, method: str) -> bool:
    """A function that was set on the object counts too: to pass over a policy in silence would let everything run."""
    return getattr(getattr(handler, method), "__func__", None) is not getattr(InterventionHandler, method)


def _tolerate(handler: InterventionHandler, error: Exception) -> None:
    if handler.on_error == "throw":
        raise error
    logger.warning("intervention %r failed, with on_error=%r: %r", handler.name, handler.on_error, error)


def _check(handlers: list[InterventionHandler]) -> None:
    names = set()
    for handler in handlers:
        if not isinstance(handler, InterventionHandler):
            raise TypeError(f"interventions takes InterventionHandler instances, not {handler!r}")
        if handler.on_error not in get_args(OnError):
            raise ValueError(f"{handler.name!r} has on_error={handler.on_error!r}; choose from {get_args(OnError)}")
        if handler.name in names:
            raise ValueError(f"Duplicate intervention handler name: {handler.name!r}. Give each a name of its own")
        names.add(handler.name)
