"""The router and its candidates."""

from __future__ import annotations

import inspect
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from ...plugins.plugin import Plugin
from ..model import Model
from ._dispatcher import Dispatcher
from .fallback_strategy import FallbackStrategy

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from .strategy import RoutingContext, RoutingStrategy


@dataclass(frozen=True)
class RoutingCandidate:
    """A model, with what a strategy may know about it. `ClassifierStrategy` sends all of that to its classifier.

    Attributes:
        model: A model, or a router that picks one. A router counts as one candidate, and does not fall back itself.
        name: Unique within its router.
        description: What it is good for.
        metadata: Any other facts, as JSON.
    """

    model: Model | ModelRouter
    name: str | None = None
    description: str | None = None
    metadata: Mapping[str, Any] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        facts = {} if self.metadata is None else self.metadata
        if not isinstance(facts, Mapping):
            raise TypeError(f"metadata must be a mapping, not {type(facts).__name__}")
        if any(not isinstance(key, str) for key in facts):
            raise TypeError(f"metadata keys must be strings, but they are {list(facts)}")
        try:
            json.dumps(dict(facts), allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"metadata must be JSON-serializable ({error})") from error


class ModelRouter(Plugin):
    """Several models in the place of one: `Agent(model=ModelRouter([first, second]))`. Agents may share a router.

    Args:
        models: The candidates. The first is the default, and is what `agent.model` shows.
        strategy: Makes every choice. By default, a `FallbackStrategy`.
        max_switches: How often one request may change its model. None sets no limit.

    Raises:
        TypeError: A candidate is no model or router, or the strategy has no async `select`.
        ValueError: There is no candidate, a name or a model occurs twice, or a model keeps the conversation itself.
    """

    name = "strands:model-router"

    def __init__(
        self,
        models: Sequence[CandidateInput],
        *,
        strategy: RoutingStrategy | None = None,
        max_switches: int | None = None,
    ) -> None:
        super().__init__()
        if isinstance(models, (str, bytes)) or not isinstance(models, Sequence):
            raise TypeError(f"models must be a sequence of candidates, not {type(models).__name__}")
        self._candidates = tuple(
            each if isinstance(each, RoutingCandidate) else RoutingCandidate(each) for each in models
        )
        self._strategy = FallbackStrategy() if strategy is None else strategy
        self._max_switches = max_switches
        _check_candidates(self._candidates)
        if not inspect.iscoroutinefunction(getattr(self._strategy, "select", None)):
            raise TypeError(f"{strategy!r} is no RoutingStrategy: it needs an async select(context) method")
        if (max_switches or 0) < 0:
            raise ValueError(f"max_switches must be zero or greater, not {max_switches}")

    @property
    def candidates(self) -> tuple[RoutingCandidate, ...]:
        """The candidates in the order given, with each bare model wrapped."""
        return self._candidates

    @property
    def default_model(self) -> Model:
        """The first model, through any nested routers."""
        return _models_in(self._candidates)[0]

    def init_agent(self, agent: Agent) -> None:
        """Take charge of the agent's model calls. The agent calls this.

        Args:
            agent: The agent that was given this router as its `model`.

        Raises:
            ValueError: The router was passed as a plugin.
        """
        if getattr(agent, "_model_router", None) is not self:
            raise ValueError("A ModelRouter does nothing among plugins=[...]. Pass it as Agent(model=...)")
        reachable = [(candidate, model) for candidate in self._candidates for model in _models_in([candidate])]
        Dispatcher(self._candidates, reachable, self._select, _resolve, self._max_switches).attach(agent)

    async def _select(self, context: RoutingContext) -> RoutingCandidate | None:
        choice = await self._strategy.select(context)
        if choice is None or any(choice is each for each in self._candidates):
            return choice
        asked = f"{type(self._strategy).__name__}.select"
        if isinstance(choice, RoutingCandidate):
            raise ValueError(f"{asked} made a candidate of its own. It has to return one from context.candidates")
        raise TypeError(f"{asked} must return a RoutingCandidate or None, not {type(choice).__name__}")


CandidateInput: TypeAlias = Model | ModelRouter | RoutingCandidate
"""An item of a router's `models`."""


async def _resolve(candidate: RoutingCandidate, context: RoutingContext) -> Model:
    """Have each nested router make its first choice, until there is a model."""
    target = candidate.model
    while isinstance(target, ModelRouter):
        choice = await target._select(replace(context, candidates=target.candidates, attempts=()))  # noqa: SLF001
        target = target.default_model if choice is None else choice.model
    return target


def _models_in(candidates: Sequence[RoutingCandidate]) -> list[Model]:
    models = []
    for target in (candidate.model for candidate in candidates):
        models += _models_in(target.candidates) if isinstance(target, ModelRouter) else [target]
    return models


def _check_candidates(candidates: Sequence[RoutingCandidate]) -> None:
    if not candidates:
        raise ValueError("A ModelRouter needs at least one candidate")
    models = _models_in(candidates)
    for model in models:
        if not isinstance(model, Model):
            raise TypeError(f"Each candidate must be a Model or ModelRouter, not {type(model).__name__}")
        if model.stateful:
            raise ValueError(
                f"This {type(model).__name__} is stateful: its provider keeps the conversation, so no other model "
                "could take over. Turn that setting off to route to it."
            )
    if len(set(map(id, models))) < len(models):
        raise ValueError("Two candidates lead to the same model object. List it once, or build a second one")
    for name, count in Counter(candidate.name for candidate in candidates).items():
        if name is not None and count > 1:
            raise ValueError(f"The duplicate candidate name {name!r} would make a strategy's choice ambiguous")
