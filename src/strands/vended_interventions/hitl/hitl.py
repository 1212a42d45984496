"""The handler that asks a person before a tool runs."""

from __future__ import annotations

import json
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Literal, Protocol, runtime_checkable
from weakref import WeakKeyDictionary

from ..._base.settle import settled
from ...decisions.decision_model import DecisionModel
from ...hooks.events import BeforeToolCallEvent
from ...interventions._steps import call_identity, earlier_question, still_undecided, tool_names
from ...interventions.actions import Confirm, Deny, InterventionAction, Proceed, default_evaluate, is_one_of
from ...interventions.handler import InterventionHandler
from ._terminal import ask_terminal
from .classifier import ClassifierResult, HumanInTheLoopClassifier, LLMClassifierConfig

logger = logging.getLogger(__name__)

_TRUSTED = "hitl:trusted_tools"


@runtime_checkable
class AskCallback(Protocol):
    """Shows a person the prompt, and returns their answer. None is a refusal."""

    def __call__(self, prompt: str, **kwargs: Any) -> Any | Awaitable[Any]:
        """Get an answer while the tool call waits. It may be async.

        Args:
            prompt: The question as text, with the tool's name and input.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


@runtime_checkable
class EvaluateCallback(Protocol):
    """Tells whether an answer is a yes."""

    def __call__(self, response: Any, **kwargs: Any) -> bool:
        """Return True to let the tool run.

        Args:
            response: What the person answered, which may be of any type.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


class HumanInTheLoop(InterventionHandler):
    """Asks before each tool call: by pausing the agent, or on the spot through `ask`.

    Args:
        mode: "auto" has a model pick the calls to ask about.
        allowed_tools: Names that run unasked, or "*". "!name" is always asked about.
        classifier: Picks among the other calls. True uses the agent's `aux_model`. With a `DecisionModel`, only a
            definite no lets a call run unasked.
        enable_trust: An answer that `evaluate_trust` accepts ("t" or "trust") also approves the tool's later calls.
        evaluate_trust: Accepts an answer as trust in the tool.
        evaluate: Accepts an answer for this call (True, "y" or "yes").
        ask: A function that gets the answer, or "stdio" for the terminal.

    Raises:
        ValueError: The mode is unknown or is combined with options that it does not take, `allowed_tools` is a string,
            or `ask` is neither a function nor "stdio".
        TypeError: `classifier` is none of the kinds above.
    """

    name = "strands:human-in-the-loop"

    def __init__(
        self,
        mode: Literal["auto"] | None = None,
        /,
        *,
        allowed_tools: list[str] | None = None,
        classifier: bool | LLMClassifierConfig | DecisionModel | HumanInTheLoopClassifier | None = None,
        enable_trust: bool = False,
        evaluate_trust: EvaluateCallback | None = None,
        evaluate: EvaluateCallback | None = None,
        ask: AskCallback | Literal["stdio"] | None = None,
    ) -> None:
        if mode not in (None, "auto"):
            raise ValueError(f'Unknown mode {mode!r}: the only one is "auto". Pass tool names as allowed_tools=[...]')
        if mode and (classifier is not None or enable_trust or evaluate or evaluate_trust):
            raise ValueError('"auto" only accepts ask and allowed_tools; leave it out to set the other options')
        if isinstance(allowed_tools, str):
            raise ValueError(f"allowed_tools must be a list, such as [{allowed_tools!r}]")
        if not (ask in (None, "stdio") or callable(ask)):
            raise ValueError(f'ask takes a function or "stdio", not {ask!r}')
        self._allowed = set(allowed_tools or ())
        self._classify = _as_function(True if mode else classifier)
        self._approves: Callable[[Any], Any] = evaluate or default_evaluate
        self._trusts: Callable[[Any], Any] | None = (evaluate_trust or _says_trust) if enable_trust else None
        self._ask = partial(ask_terminal, choices="y/n/t" if enable_trust else "y/n") if isinstance(ask, str) else ask
        self._cleared: WeakKeyDictionary[Any, str] = WeakKeyDictionary()

    async def before_tool_call(self, event: BeforeToolCallEvent, **kwargs: Any) -> InterventionAction:
        if still_undecided(event):
            return Proceed(reason="The call is paused, and comes past here again")
        earlier = earlier_question(event, self.name)
        prompt = earlier.reason if earlier else await self._prompt_for(event)
        if not earlier and prompt is None:
            return Proceed()
        accepts: Any = partial(self._accepts, event)
        if earlier or self._ask is None:
            return Confirm(prompt=prompt or "", evaluate=accepts)
        answer = await settled(self._ask(prompt))
        if answer is not None and await accepts(answer):
            return Proceed()
        why = "approval callback returned no response" if answer is None else "the human rejected the call"
        return Deny(f'Tool "{event.tool_use["name"]}" denied: {why}.')

    async def _prompt_for(self, event: BeforeToolCallEvent) -> Any:
        """Word the question, or give None if the call needs none."""
        _, name = tool_names(event)
        concern = None
        if not self._always_asks(event):
            if self._allowed & {"*", name} or (self._trusts and name in _trusted(event)):
                return None
            verdict = await self._verdict(event)
            if not verdict.requires_human_in_the_loop:
                return None
            concern = verdict.reason
        headline = _printable(f'Approve "{name}"' + (f" — {concern}" if concern else ""))
        return f"{headline}?\n  Input: {json.dumps(event.tool_use.get('input'), default=str)}"

    def _always_asks(self, event: BeforeToolCallEvent) -> bool:
        return any(f"!{name}" in self._allowed for name in tool_names(event))

    async def _verdict(self, event: BeforeToolCallEvent) -> ClassifierResult:
        if self._classify is None:
            return ClassifierResult(True)
        # A call that was let through may still pause further on, and then comes past here again.
        call = call_identity(event)
        content = repr(event.tool_use)
        if call is not None and self._cleared.get(call) == content:
            return ClassifierResult(False)
        try:
            verdict = await settled(self._classify(event))
            if not (isinstance(verdict, ClassifierResult) and isinstance(verdict.requires_human_in_the_loop, bool)):
                raise TypeError(f"expected a ClassifierResult with a bool, got {verdict!r}")
        except Exception:
            logger.warning("the classifier failed on %r, so a person is asked", event.tool_use["name"], exc_info=True)
            return ClassifierResult(True)
        if call is not None and not verdict.requires_human_in_the_loop:
            self._cleared[call] = content
        return verdict

    async def _accepts(self, event: BeforeToolCallEvent, answer: Any) -> bool:
        _, name = tool_names(event)
        if self._trusts and not self._always_asks(event) and await settled(self._trusts(answer)):
            event.agent.state.set(_TRUSTED, [*dict.fromkeys([*_trusted(event), name])])
            return True
        return bool(await settled(self._approves(answer)))


def _says_trust(answer: Any) -> bool:
    return is_one_of(answer, "t", "trust")


def _trusted(event: BeforeToolCallEvent) -> list[str]:
    """Give the tools that a person has trusted. No part of a damaged value can be relied on, so it trusts none."""
    names = event.agent.state.get(_TRUSTED)
    if names is None:
        return []
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return names
    logger.warning("the agent's state has no list of tool names under %r, so no tool is trusted", _TRUSTED)
    return []


def _printable(text: str) -> str:
    """Models write the name and the reason, and must not be able to redraw the question."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _as_function(classifier: object) -> Callable[[BeforeToolCallEvent], Any] | None:
    if classifier is None or classifier is False:
        return None
    if classifier is True or isinstance(classifier, LLMClassifierConfig):
        from ._model_classifier import classify_by_model

        return partial(classify_by_model, LLMClassifierConfig() if classifier is True else classifier)
    if isinstance(classifier, DecisionModel):
        from ._model_classifier import classify_by_decision

        return partial(classify_by_decision, classifier)
    if not callable(classifier):
        raise TypeError(
            "classifier takes a bool, an LLMClassifierConfig, a DecisionModel or a function, "
            f"got {type(classifier).__name__}"
        )
    return classifier
