"""Registering callbacks, and running them in order."""

import inspect
import math
from collections.abc import Awaitable, Callable, Generator, Iterable, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, runtime_checkable

from .._base.overrides import ChecksOverrides
from .._base.settle import settled
from ..interrupt._askable import callers_of, set_owner_distance
from ..interrupt._inheritance import acting_for_caller
from ..interrupt._question import Interrupt, questions_in
from ._base_event import BaseHookEvent as BaseHookEvent
from ._base_event import HookEvent as HookEvent
from ._type_inference import checked_event_types, infer_event_types

TEvent = TypeVar("TEvent", bound=BaseHookEvent, contravariant=True)
TInvokeEvent = TypeVar("TInvokeEvent", bound=BaseHookEvent)


class HookOrder:
    """Landmarks for `order=`. Lower runs first, and any number will do."""

    SDK_FIRST = -100
    INTERVENTION_OUTPUT = -90
    DEFAULT = 0
    MODEL_ROUTING = 50
    INTERVENTION_INPUT = 90
    SDK_LAST = 100


class HookCallback(Protocol, Generic[TEvent]):
    """A function of one event, sync or async."""

    def __call__(self, event: TEvent, /) -> None | Awaitable[None]:
        """React to an event. The return value is not used.

        Args:
            event: What has happened. Setting a field that its class does not open to hooks raises `AttributeError`.
        """


@runtime_checkable
class HookProvider(Protocol):
    """An object that brings several callbacks.

    Example:
        class ToolLog(HookProvider):
            def register_hooks(self, registry: HookRegistry, **kwargs) -> None:
                registry.add_callback(AfterToolCallEvent, self.note)

            def note(self, event: AfterToolCallEvent) -> None:
                print(event.tool_use["name"], event.result["status"])

        agent = Agent(hooks=[ToolLog()])
    """

    def register_hooks(self, registry: "HookRegistry", **kwargs: Any) -> None:
        """Add this object's callbacks. It is called once for each agent, Graph or Swarm that gets the object.

        Args:
            registry: The callbacks of that owner. Call its `add_callback` for each event that you want.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


class _Hook(NamedTuple):
    order: float
    callback: HookCallback[Any]
    inherit: bool
    owner_distance: int = 0


class HookRegistry(ChecksOverrides):
    """The callbacks of one agent, Graph or Swarm.

    Attributes:
        has_inheritable_hooks: Some callback also covers the agents that are called from within its owner.
    """

    def __init__(self) -> None:
        self.has_inheritable_hooks = False
        self._hooks: dict[type, list[_Hook]] = {}
        self._in_order: dict[type, list[_Hook]] = {}
        self._standing_by: dict[type, list[Callable[[], object]]] = {}
        self._inherit_all = False

    def add_callback(
        self,
        event_type: type[TEvent] | list[type[TEvent]] | None,
        callback: HookCallback[TEvent],
        *,
        order: float = HookOrder.DEFAULT,
        inherit: bool = False,
    ) -> None:
        """Register a callback.

        Args:
            event_type: An event class or a list of them, whose subclasses do not count. None takes them from the
                callback's annotation.
            callback: A sync or async function of the event.
            order: Callbacks with a lower number run first. Equal ones run as registered, or in reverse for the `After`
                events.
            inherit: Also run it for every agent that is called within the owner's tools or nodes. Its questions then go
                to the owner's caller.

        Raises:
            ValueError: The event class cannot be inferred, `order` is NaN, or an async callback is given for
                `AgentInitializedEvent`.
        """
        if event_type is None:
            event_types = infer_event_types(callback)
        else:
            event_types = checked_event_types(event_type) if isinstance(event_type, list) else [event_type]
        if math.isnan(order):
            raise ValueError("order takes a number, and NaN has no place in an order")
        hook = _Hook(order, callback, inherit or self._inherit_all)
        for each in event_types:
            if getattr(each, "__name__", "") == "AgentInitializedEvent" and inspect.iscoroutinefunction(callback):
                raise ValueError("AgentInitializedEvent can only be registered with a synchronous callback")
            self._hooks.setdefault(each, []).append(hook)
            self._in_order.pop(each, None)
        self.has_inheritable_hooks = self.has_inheritable_hooks or hook.inherit

    def add_hook(self, hook: HookProvider, *, inherit: bool = False) -> None:
        """Let a provider register its callbacks.

        Args:
            hook: Its `register_hooks` is called now, with this registry.
            inherit: Register each of its callbacks with `inherit=True`.
        """
        before = self._inherit_all
        self._inherit_all = self._inherit_all or inherit
        try:
            hook.register_hooks(self)
        finally:
            self._inherit_all = before

    def has_callbacks(self) -> bool:
        """Tell whether any callback is registered, for any event."""
        return bool(self._hooks)

    def listens(self, event_type: type) -> bool:
        """Tell whether an event of this class is worth building.

        Args:
            event_type: The exact class. A callback for its base does not count.
        """
        if event_type not in self._hooks:
            return False
        checks = self._standing_by.get(event_type, ())
        if len(checks) < len(self._hooks[event_type]):
            return True
        for has_work in checks:  # noqa: SIM110 - a generator would cost more than the checks
            if has_work():
                return True
        return False

    def _stand_by(self, event_type: type, has_work: Callable[[], object]) -> None:
        """Say of the callback just added that it is idle unless `has_work`. Every agent has some, and events cost."""
        self._standing_by.setdefault(event_type, []).append(has_work)

    def get_callbacks_for(self, event: TEvent) -> Generator[HookCallback[TEvent], None, None]:
        """Yield the event's callbacks in the order in which they run.

        Args:
            event: Its class picks the callbacks, and says whether equal orders run in reverse.
        """
        yield from (hook.callback for hook in self._hooks_for(event))

    def invoke_callbacks(self, event: TInvokeEvent) -> tuple[TInvokeEvent, list[Interrupt]]:
        """Like `invoke_callbacks_async`, where all callbacks are sync.

        Args:
            event: Passed to each callback in turn, so later ones see what earlier ones have set.

        Raises:
            RuntimeError: One of the event's callbacks is async. None has run.
        """
        hooks = self._hooks_for(event)
        if any(inspect.iscoroutinefunction(hook.callback) for hook in hooks):
            raise RuntimeError(f"{type(event).__name__} has an async callback: use invoke_callbacks_async")
        questions: list[Interrupt] = []
        for hook in hooks:
            try:
                hook.callback(event)
            except BaseException as error:
                _collect(error, questions)
        return event, questions

    async def invoke_callbacks_async(self, event: TInvokeEvent) -> tuple[TInvokeEvent, list[Interrupt]]:
        """Run the event's callbacks, and give their questions. One that pauses does not keep the rest from running.

        Args:
            event: Passed to each callback in turn, so later ones see what earlier ones have set.

        Returns:
            The same event, and the questions that callbacks have asked.
        """
        callers = callers_of(event)
        hooks = self._with_inherited(event, callers) if callers else self._hooks_for(event)
        return event, await _run(hooks, event, mixed=bool(callers))

    def _with_inherited(self, event: BaseHookEvent, callers: Sequence[tuple["HookRegistry", int]]) -> list[_Hook]:
        """Give the event's hooks together with those that callers pass down, from the given distances."""
        passed_down: list[_Hook] = []
        for (
            registry,
            owner_distance,
        ) in callers:  # The farthest first, so a callback that several share asks at the top.
            theirs = registry._hooks.get(type(event), ())  # noqa: SLF001
            passed_down += [
                hook._replace(owner_distance=owner_distance) for hook in _not_in(passed_down, theirs) if hook.inherit
            ]
        hooks = [*_not_in(passed_down, self._hooks.get(type(event), ())), *reversed(passed_down)]
        return _ordered(hooks, event)

    def _hooks_for(self, event: BaseHookEvent) -> list[_Hook]:
        hooks = self._in_order.get(type(event))
        if hooks is None:
            hooks = self._in_order[type(event)] = _ordered(self._hooks.get(type(event), []), event)
        return hooks


def _not_in(known: list[_Hook], hooks: Iterable[_Hook]) -> list[_Hook]:
    return [hook for hook in hooks if all(hook.callback != other.callback for other in known)]


def _ordered(hooks: list[_Hook], event: BaseHookEvent) -> list[_Hook]:
    if len(hooks) < 2:
        return hooks.copy()
    return sorted(reversed(hooks) if event.should_reverse_callbacks else hooks, key=lambda hook: hook.order)


async def _run(hooks: list[_Hook], event: BaseHookEvent, *, mixed: bool) -> list[Interrupt]:
    questions: list[Interrupt] = []
    for hook in hooks:
        try:
            outcome = _call_at_distance(hook, event) if mixed else hook.callback(event)
            if outcome is not None and inspect.isawaitable(outcome):
                await outcome
        except BaseException as error:
            _collect(error, questions)
    return questions


async def _call_at_distance(hook: _Hook, event: BaseHookEvent) -> None:
    set_owner_distance(event, hook.owner_distance)
    with acting_for_caller(hook.owner_distance):
        await settled(hook.callback(event))


def _collect(error: BaseException, questions: list[Interrupt]) -> None:
    found = questions_in(error)
    if found is None:
        raise error
    questions += [question for question in found if all(question is not known for known in questions)]
