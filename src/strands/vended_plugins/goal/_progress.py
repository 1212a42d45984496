"""How far one request has come towards its goal."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from ...plugins._carried import Carried

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ...hooks.events import AfterInvocationEvent, BeforeInvocationEvent, BeforeModelCallEvent, MessageAddedEvent
    from ...types.content import Message
    from .plugin import GoalResult

_carried = Carried("goal-loop")


@dataclass
class Progress:
    """Its fields are JSON, so that it can be stored during a pause.

    Attributes:
        attempts: The fields of each `GoalAttempt`.
        seconds_before: The time that was worked before the last pause.
        discarded: The tracking ids of the failed answers and of the feedback on them.
        system_prompt: A list of one item, the prompt as it was at the first model call. Empty before that call.
    """

    attempts: list[dict[str, Any]] = field(default_factory=list)
    seconds_before: float = 0.0
    discarded: list[str] = field(default_factory=list)
    system_prompt: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._running_since = time.monotonic()

    @property
    def seconds(self) -> float:
        """The time worked so far. Waiting for a person is not part of it."""
        return self.seconds_before + time.monotonic() - self._running_since

    def dump(self) -> dict[str, Any]:
        return {**asdict(self), "seconds_before": self.seconds}

    def discard(self, message: Message) -> None:
        """Have the next rewind take a message out, unless it is the record of a tool call."""
        has_effect = any("toolUse" in block or "toolResult" in block for block in message["content"])
        if not has_effect and "tracking_id" in message:
            self.discarded.append(message["tracking_id"])

    def rewind(self, agent: Agent) -> None:
        """Take back what was only said. A model that no longer saw its tool calls would make them again."""
        agent.messages[:] = [each for each in agent.messages if each.get("tracking_id") not in self.discarded]
        if self.system_prompt:
            agent.system_prompt = self.system_prompt[0]


class Pursuit:
    """One agent's current or last request.

    Attributes:
        retries_in: The context of the call that has been told to go on with feedback, until it does.
        awaits_feedback: The next message is that feedback.
    """

    def __init__(self) -> None:
        self.progress = Progress()
        self.result: GoalResult | None = None
        self.is_paused = False
        self.retries_in: object = None
        self.awaits_feedback = False

    def begin(self, event: BeforeInvocationEvent) -> None:
        stored = _carried.begin(event)
        is_retry = self.retries_in is not None and self.retries_in is event.invocation_context
        self.retries_in = None
        self.result = None
        if not is_retry:
            self.progress = Progress(**(stored or {}))
            self.awaits_feedback = False

    def note_pause(self, event: AfterInvocationEvent) -> None:
        self.is_paused = _carried.goes_on(event)
        _carried.end(event, self.progress.dump())

    def note_system_prompt(self, event: BeforeModelCallEvent) -> None:
        if not self.progress.system_prompt:
            self.progress.system_prompt = [event.agent.system_prompt_content]

    def note_feedback(self, event: MessageAddedEvent) -> None:
        if self.awaits_feedback:
            self.awaits_feedback = False
            self.progress.discard(event.message)
