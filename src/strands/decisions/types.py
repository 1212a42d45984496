"""Questions, and what comes back for them."""

from dataclasses import dataclass
from typing import Literal

from typing_extensions import NotRequired, TypedDict

from ..types.content import ContentBlock, Messages
from ..types.event_loop import Usage

DecisionInput = str | list[ContentBlock] | Messages
"""What the questions are about: text, the blocks of one message, or a conversation."""


class UncertaintyOptions(TypedDict, total=False):
    """When an answer turns into `Uncertain`.

    Attributes:
        min_confidence: From 0 to 1. It applies to models that score their answers, which `LLMDecisionModel` does not.
    """

    min_confidence: float


class Question(TypedDict):
    """A question with a fixed set of answers.

    Attributes:
        question: Its text.
        choices: "boolean", or the strings to pick from.
        uncertainty: False demands a pick. By default the answer may be `Uncertain`.
    """

    question: str
    choices: Literal["boolean"] | list[str]
    uncertainty: NotRequired[bool | UncertaintyOptions]


@dataclass(frozen=True)
class Uncertain:
    """The model could not tell. It is truthy, so test a boolean answer with `is True`.

    Attributes:
        reason: The model's explanation, if it gave one.
    """

    reason: str | None = None

    def __str__(self) -> str:
        return "Uncertain" if self.reason is None else f"Uncertain({self.reason})"


@dataclass
class DecisionMetadata:
    """How a decision came about. `LLMDecisionModel` fills in the latency alone.

    Attributes:
        latency_ms: How long the model took.
        provider_name: The service that answered.
        model_id: The model that it used.
        probabilities: For each question, the probability of each choice. Those of a boolean are "true" and "false".
        confidence: For each question, the score from 0 to 1 that was compared with `min_confidence`.
    """

    latency_ms: int
    provider_name: str | None = None
    model_id: str | None = None
    probabilities: dict[str, dict[str, float]] | None = None
    confidence: dict[str, float] | None = None


@dataclass
class DecisionResult:
    """What `DecisionModel.ask` returns.

    Attributes:
        answers: A bool, a choice or `Uncertain` under the key of each question.
        metadata: Timing and scores.
        usage: The tokens that were used, if the provider tells.
    """

    answers: dict[str, bool | str | Uncertain]
    metadata: DecisionMetadata
    usage: Usage | None = None
