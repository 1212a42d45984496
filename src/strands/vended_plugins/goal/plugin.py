"""The plugin that checks each answer, and asks for another."""

from __future__ import annotations

import logging
import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable
from weakref import WeakKeyDictionary, WeakSet

from ..._base.settle import settled
from ..._base.warn import warn_caller
from ...hooks.events import AfterInvocationEvent, BeforeInvocationEvent, BeforeModelCallEvent, MessageAddedEvent
from ...hooks.registry import HookOrder
from ...plugins.plugin import Plugin
from ...vended_interventions._reviewer import ask_reviewer
from ._progress import Progress, Pursuit
from .judge import JUDGE_SYSTEM_PROMPT, JudgeOutcome, build_judge_prompt

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ...models.model import Model
    from ...types._agent_result import AgentResult
    from ...types.content import ContentBlock, Message

logger = logging.getLogger(__name__)

_agents_with_a_goal: WeakSet[Agent] = WeakSet()

GoalStopReason = Literal["satisfied", "max_attempts", "timeout", "limit"]
"""Why there was no further attempt. "limit" is one of the call's `limits`."""


@dataclass
class ValidationOutcome:
    """A verdict on one answer.

    Attributes:
        passed: Whether it meets the goal.
        feedback: What the agent should change.
    """

    passed: bool
    feedback: str | None = None


ValidatorReturn = bool | ValidationOutcome | dict[str, Any]
"""A verdict. The keys of a dict are those of `ValidationOutcome`."""


@runtime_checkable
class Validator(Protocol):
    """A goal as a function, sync or async. If it raises, the attempt fails with the error as feedback."""

    def __call__(self, response: Message, agent: Agent, **kwargs: Any) -> ValidatorReturn | Awaitable[ValidatorReturn]:
        """Judge an answer, and return a bool, a `ValidationOutcome` or a dict of its fields.

        Args:
            response: The agent's last message.
            agent: The agent that wrote it, whose history and state can be read.
            **kwargs: Nothing is passed here today. Accept them, so that a later release can.
        """


@dataclass
class GoalAttempt:
    """One answer that was judged.

    Attributes:
        attempt: Its number, from 1.
        passed: Whether it met the goal.
        feedback: What the validator or the judge said.
    """

    attempt: int
    passed: bool
    feedback: str | None = None


@dataclass
class GoalResult:
    """How a request ended.

    Attributes:
        passed: Whether the last answer met the goal.
        stop_reason: Why the loop stopped.
        attempts: The verdicts, in order.
    """

    passed: bool
    stop_reason: GoalStopReason
    attempts: list[GoalAttempt] = field(default_factory=list)


@dataclass
class JudgeConfig:
    """The judge of a goal that is given as text.

    Attributes:
        model: By default, the agent's `aux_model`.
        system_prompt: Replaces the built-in instructions.
    """

    model: Model | None = None
    system_prompt: str = JUDGE_SYSTEM_PROMPT


class GoalLoop(Plugin):
    """Judges each answer, and sends the agent back with feedback until one passes. A pause is no attempt.

    Agents may share one `GoalLoop`. An agent can have only one.

    Args:
        goal: A description for a model to judge by, or a `Validator`.
        judge: The model and the instructions for judging a description.
        max_attempts: How many answers to judge at most.
        timeout: The seconds of work after which an answer is final, and is not judged. Pauses do not count.
        name: The plugin's name.
        preserve_context: False takes failed answers and older feedback out of the history. Tool calls stay.
        resume_prompt_template: Turns the feedback, or None, into the prompt of the next attempt.

    Raises:
        ValueError: There is no goal, or a limit allows no attempt.
    """

    def __init__(
        self,
        goal: str | Validator,
        *,
        judge: JudgeConfig | None = None,
        max_attempts: int | float = math.inf,
        timeout: float = math.inf,
        name: str = "strands:goal-loop",
        preserve_context: bool = True,
        resume_prompt_template: Callable[[str | None], str | list[ContentBlock]] | None = None,
    ) -> None:
        if not (isinstance(goal, str) or callable(goal)):
            raise ValueError(f"A goal is required, as text or as a function. Got {goal!r}")
        if not max_attempts >= 1:
            raise ValueError(f"max_attempts must be at least 1, not {max_attempts}")
        if not timeout > 0:
            raise ValueError(f"timeout must be positive, not {timeout}")
        if min(max_attempts, timeout) == math.inf:
            warn_caller(f"{name} is unbounded, and may call the model for ever. Set max_attempts or timeout.")
        self._name = name
        self._goal = goal
        self._judge = judge or JudgeConfig()
        self._max_attempts = max_attempts
        self._timeout = timeout
        self._rewinds = not preserve_context
        self._next_prompt = resume_prompt_template or _try_again
        self._pursuits: WeakKeyDictionary[Agent, Pursuit] = WeakKeyDictionary()
        super().__init__()

    @property
    def name(self) -> str:
        return self._name

    def last_result(self, agent: Agent) -> GoalResult | None:
        """Tell how the agent's last request ended. None if it is running, is paused, raised or was cancelled.

        Args:
            agent: An agent that was built with this plugin.
        """
        pursuit = self._pursuits.get(agent)
        return None if pursuit is None else pursuit.result

    def init_agent(self, agent: Agent) -> None:
        """Add the hooks. The agent calls this.

        Args:
            agent: The agent that is being built with this plugin.

        Raises:
            RuntimeError: The agent has a `GoalLoop` already.
            ValueError: `preserve_context` is False, and the model keeps the conversation itself.
        """
        if agent in _agents_with_a_goal:
            raise RuntimeError("An agent can have only one GoalLoop. Check both goals in one validator")
        if self._rewinds and getattr(agent.model, "stateful", False) is True:
            raise ValueError("preserve_context=False cannot edit the history that a stateful model keeps")
        _agents_with_a_goal.add(agent)
        pursuit = self._pursuits[agent] = Pursuit()
        agent.add_hook(pursuit.begin, BeforeInvocationEvent, order=HookOrder.SDK_FIRST)
        agent.add_hook(pursuit.note_pause, AfterInvocationEvent, order=HookOrder.SDK_FIRST)
        agent.add_hook(self._after_answer, AfterInvocationEvent)
        if self._rewinds:
            agent.add_hook(pursuit.note_system_prompt, BeforeModelCallEvent)
            agent.add_hook(pursuit.note_feedback, MessageAddedEvent)

    async def _after_answer(self, event: AfterInvocationEvent) -> None:
        pursuit = self._pursuits[event.agent]
        result = event.result
        # Whoever has cancelled the call wants no further attempt.
        if result is None or pursuit.is_paused or result.stop_reason == "cancelled":
            return
        progress = pursuit.progress
        if (reason := await self._reason_to_stop(event, result, progress)) is not None:
            attempts = [GoalAttempt(**fields) for fields in progress.attempts]
            pursuit.result = GoalResult(reason == "satisfied", reason, attempts)
            return
        if self._rewinds:
            progress.discard(result.message)
            progress.rewind(event.agent)
        feedback = progress.attempts[-1]["feedback"]
        event.resume = self._next_prompt(feedback.strip() if feedback else None)
        pursuit.retries_in = event.invocation_context
        pursuit.awaits_feedback = True

    async def _reason_to_stop(
        self, event: AfterInvocationEvent, result: AgentResult, progress: Progress
    ) -> GoalStopReason | None:
        if progress.seconds >= self._timeout:
            return "timeout"
        if result.stop_reason.startswith("limit_"):  # The agent was stopped before it had an answer.
            return "limit"
        try:
            outcome = await self._verdict(event, result.message)
        except Exception as error:
            logger.warning("The goal of %r could not be checked, so the attempt fails", self.name, exc_info=True)
            outcome = ValidationOutcome(False, f"Validator error: {error}")
        number = len(progress.attempts) + 1
        progress.attempts.append(asdict(GoalAttempt(number, outcome.passed, outcome.feedback)))
        if outcome.passed:
            return "satisfied"
        if number >= self._max_attempts:
            return "max_attempts"
        return "limit" if event.invocation_context and event.invocation_context.exhausted() else None

    async def _verdict(self, event: AfterInvocationEvent, answer: Message) -> ValidationOutcome:
        agent = event.agent
        if not isinstance(self._goal, str):
            return _as_outcome(await settled(self._goal(answer, agent)))
        # An agent with a stateful model keeps no history.
        question = build_judge_prompt(self._goal, agent.messages or [answer])
        model = self._judge.model or agent.aux_model
        ruling = await ask_reviewer(model, self._judge.system_prompt, question, JudgeOutcome, event.invocation_context)
        return ValidationOutcome(ruling.passed, ruling.feedback)


def _as_outcome(verdict: object) -> ValidationOutcome:
    if isinstance(verdict, Mapping):
        verdict = ValidationOutcome(verdict.get("passed", False), verdict.get("feedback"))
    if isinstance(verdict, bool):
        return ValidationOutcome(verdict)
    if not isinstance(verdict, ValidationOutcome):
        raise TypeError(f"it has to return a bool, a dict or a ValidationOutcome, not {verdict!r}")
    # The verdict is stored as JSON during a pause.
    return ValidationOutcome(bool(verdict.passed), None if verdict.feedback is None else str(verdict.feedback))


def _try_again(feedback: str | None) -> str:
    findings = f" The check found:\n\n{feedback}" if feedback else ""
    return (
        f"Your answer was checked against the goal, and fell short.{findings}\n\n"
        "Give a new answer that meets it. What your tools have done so far stays done."
    )
