"""Applying a router's choices to one agent's model calls."""

from __future__ import annotations

import copy
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...hooks.events import AfterInvocationEvent, AfterModelCallEvent, BeforeInvocationEvent
from ...hooks.registry import HookOrder
from ...middleware.stages import InvokeModelContext, InvokeModelStage
from ...plugins._carried import Carried
from ...types._invocation_context import _Label
from .fallback_strategy import _has_just_failed
from .strategy import RoutingAttempt, RoutingContext

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ..model import Model
    from .router import RoutingCandidate

logger = logging.getLogger(__name__)

_carried = Carried("model-router")


@dataclass
class Route:
    """Where one request's model calls go now, and how the earlier ones went."""

    candidate: RoutingCandidate
    model: Model
    attempts: list[RoutingAttempt] = field(default_factory=list)
    switches: int = 0


@dataclass
class Dispatcher:
    """The hooks and the middleware of one agent.

    Attributes:
        reachable: Every model that the router can lead to, each with the candidate that leads there.
        select: Asks the strategy.
        resolve: Finds the model of a candidate, which may be a router itself.
        routes: The running requests, by the identity of their invocation state. A reentrant agent has several.
    """

    candidates: Sequence[RoutingCandidate]
    reachable: list[tuple[RoutingCandidate, Model]]
    select: Callable[[RoutingContext], Awaitable[RoutingCandidate | None]]
    resolve: Callable[[RoutingCandidate, RoutingContext], Awaitable[Model]]
    max_switches: int | None
    routes: dict[int, Route] = field(default_factory=dict)

    def attach(self, agent: Agent) -> None:
        agent.add_middleware(InvokeModelStage.Input, self._direct)
        agent.add_hook(self._begin, BeforeInvocationEvent, order=HookOrder.SDK_FIRST)
        agent.add_hook(self._end, AfterInvocationEvent, order=HookOrder.SDK_FIRST)
        # This comes after the retry strategy, so a model uses up its retries before it is replaced.
        agent.add_hook(self._after_call, AfterModelCallEvent, order=HookOrder.MODEL_ROUTING)

    def _begin(self, event: BeforeInvocationEvent) -> None:
        self.routes.pop(id(event.invocation_state), None)
        _carried.begin(event)

    def _end(self, event: AfterInvocationEvent) -> None:
        route = self.routes.pop(id(event.invocation_state), None)
        _carried.end(event, None if route is None else self._dump(route))

    async def _direct(self, request: InvokeModelContext) -> InvokeModelContext:
        key = id(request.invocation_state)
        if key not in self.routes:
            self.routes[key] = self._load(_carried.read(request.agent)) or await self._first_route(request)
        request.model = self.routes[key].model
        if request.structured_output_model and not getattr(request.model, "_supports_structured_output", False):
            # The request was made for the default model, which can hold its reply to a schema. This one needs the tool.
            forced: Any = request.tool_choice
            request.structured_output_model = None
            request.tool_specs = [spec for spec in request.tool_specs if spec["name"] == forced["tool"]["name"]]
        return request

    async def _first_route(self, request: InvokeModelContext) -> Route:
        context = self._context(request, (request.messages, request.system_prompt, request.tool_specs), ())
        candidate = await self.select(context)
        route = (
            Route(*self.reachable[0]) if candidate is None else Route(candidate, await self.resolve(candidate, context))
        )
        logger.info("The request goes to %s", _label(route.candidate, route.model))
        return route

    async def _after_call(self, event: AfterModelCallEvent) -> None:
        route = self.routes.get(id(event.invocation_state))
        if route is None or (event.exception is not None and event.retry):
            return
        route.attempts.append(RoutingAttempt(route.candidate, event.exception))
        if event.exception is None or not await self._switch(route, event):
            return
        logger.info(
            "After %s, the request goes to %s", type(event.exception).__name__, _label(route.candidate, route.model)
        )
        # The new model gets all the retries that the first one had.
        event.agent._retry_strategy._end_streak(event)  # noqa: SLF001
        event._restart_attempts()  # noqa: SLF001
        event.retry = True

    async def _switch(self, route: Route, event: AfterModelCallEvent) -> bool:
        """Move the route to another model, if there is one. It never raises, which would hide the model's error."""
        if self.max_switches is not None and route.switches >= self.max_switches:
            logger.warning("The model has failed, and max_switches=%d allows no further change", self.max_switches)
            return False
        agent = event.agent
        request = (agent.messages, agent.system_prompt_content, agent.tool_registry.get_all_tool_specs())
        while True:
            context = self._context(event, request, route.attempts)
            try:
                candidate = await self.select(context)
            except Exception:
                logger.warning("The routing strategy raised, so the model's failure stands", exc_info=True)
                return False
            # Each turn of this loop adds a failed candidate, so this check also ends it.
            if candidate is None or _has_just_failed(candidate, route.attempts):
                return False
            try:
                route.model = await self.resolve(candidate, context)
            except Exception as error:
                logger.warning("A nested router raised, so it counts as failed", exc_info=True)
                route.attempts.append(RoutingAttempt(candidate, error))
            else:
                route.candidate = candidate
                route.switches += 1
                return True

    def _context(
        self,
        call: InvokeModelContext | AfterModelCallEvent,
        request: tuple[Any, Any, Any],
        attempts: Sequence[RoutingAttempt],
    ) -> RoutingContext:
        messages, system_prompt, tool_specs = copy.deepcopy(request)
        usage = call.invocation_context and call.invocation_context.auxiliary()
        return RoutingContext(
            messages, system_prompt, tool_specs, self.candidates, call.invocation_state, tuple(attempts), usage
        )

    def _labels(self) -> list[str]:
        return [_label(candidate, model) for candidate, model in self.reachable]

    def _dump(self, route: Route) -> dict[str, Any]:
        position_of = {id(candidate): position for position, candidate in enumerate(self.candidates)}
        return {
            "models": self._labels(),
            "chosen": [id(model) for _, model in self.reachable].index(id(route.model)),
            "switches": route.switches,
            # An error's text may quote the request or a key, so only its class is stored.
            "attempts": [[position_of[id(each.candidate)], _error_name(each.exception)] for each in route.attempts],
        }

    def _load(self, stored: dict[str, Any] | None) -> Route | None:
        if stored is None:
            return None
        if stored["models"] != self._labels():
            logger.warning("The router's models have changed during the pause, so it chooses again")
            return None
        candidate, model = self.reachable[stored["chosen"]]
        route = Route(candidate, model, switches=stored["switches"])
        for position, error_name in stored["attempts"]:
            if position < len(self.candidates):  # The same models may be grouped in another way now.
                error = None if error_name is None else _EarlierFailure(error_name)
                route.attempts.append(RoutingAttempt(self.candidates[position], error))
        return route


class _EarlierFailure(RuntimeError):
    """Stands for an error from before a pause. Its text is the name of that error's class."""


def _error_name(error: Exception | None) -> str | None:
    if error is None:
        return None
    return str(error) if isinstance(error, _EarlierFailure) else type(error).__name__


def _label(candidate: RoutingCandidate, model: Model) -> str:
    _, model_id = _Label.of(model)
    return "/".join(filter(None, (candidate.name, type(model).__name__, model_id)))
