"""The System One protocol, which scoring models speak over any transport."""

import abc
import json
import time
from typing import Any, NoReturn

from ..types.exceptions import ContextWindowOverflowException, ModelThrottledException, StructuredOutputException
from ._questions import is_conversation, is_fraction, may_be_uncertain
from ._system_one_reply import read_reply
from .decision_model import DecisionModel
from .types import DecisionInput, DecisionMetadata, DecisionResult, Question, Uncertain

_MOST_CHOICES = 255

ERROR_OF_STATUS: dict[int, type[Exception]] = {
    413: ContextWindowOverflowException,
    429: ModelThrottledException,
    503: ModelThrottledException,
    529: ModelThrottledException,
}


class SystemOneModel(DecisionModel):
    """Writes the request and reads the scores. A subclass carries them.

    Args:
        default_min_confidence: An answer that is less sure than this, from 0 to 1, becomes `Uncertain`. A question may
            set its own.

    Raises:
        ValueError: It is out of that range.
    """

    _provider_name: str
    _model_id: str | None = None

    def __init__(self, default_min_confidence: float) -> None:
        if not is_fraction(default_min_confidence):
            raise ValueError(f"default_min_confidence must be in [0.0, 1.0], not {default_min_confidence!r}")
        self._default_min_confidence = default_min_confidence

    @abc.abstractmethod
    async def _send(self, body: bytes) -> Any:
        """Deliver a request, and give the reply as parsed JSON."""

    async def _ask(self, state: DecisionInput, questions: dict[str, Question], **kwargs: Any) -> DecisionResult:
        body = _request_body(state, self._model_id, questions)
        began = time.perf_counter()
        reply = read_reply(await self._send(body), questions)
        answers: dict[str, bool | str | Uncertain] = {}
        for key, scored in reply.answers.items():
            answers[key] = scored.value if scored.confidence >= self._threshold(questions[key]) else Uncertain()
        metadata = DecisionMetadata(
            latency_ms=round(1000 * (time.perf_counter() - began)),
            provider_name=self._provider_name,
            model_id=reply.model_id,
            probabilities={key: scored.probabilities for key, scored in reply.answers.items()},
            confidence={key: scored.confidence for key, scored in reply.answers.items()},
        )
        return DecisionResult(answers, metadata, reply.usage)

    def _threshold(self, question: Question) -> float:
        options = question.get("uncertainty")
        if isinstance(options, dict):
            return options.get("min_confidence", self._default_min_confidence)
        return self._default_min_confidence if may_be_uncertain(question) else 0


def parse_json(body: bytes | str) -> Any:
    """Read a reply's body. An empty one is None."""
    try:
        return json.loads(body or "null", parse_constant=_refuse_constant)
    except ValueError as error:
        raise StructuredOutputException(f"The decision service sent a non-JSON response: {error}") from error


def _request_body(state: Any, model_id: str | None, questions: dict[str, Question]) -> bytes:
    if is_conversation(state):  # Tracking ids and metadata are the agent's own business.
        state = [{"role": message["role"], "content": message["content"]} for message in state]
    model = {} if model_id is None else {"model": model_id}
    request = {"state": state, **model, "questions": {key: _wire_form(key, each) for key, each in questions.items()}}
    return json.dumps(
        request, default=_refuse_value, allow_nan=False, ensure_ascii=False, separators=(",", ":")
    ).encode()


def _wire_form(key: str, question: Question) -> dict[str, Any]:
    choices = question["choices"]
    if choices == "boolean":
        return {"type": "noul", "instructions": question["question"]}
    if len(choices) > _MOST_CHOICES:
        raise ValueError(f"Question {key!r} has {len(choices)}, and the service takes at most {_MOST_CHOICES} choices")
    return {"type": "choice", "instructions": question["question"], "criteria": dict.fromkeys(choices)}


def _refuse_value(value: object) -> NoReturn:
    if isinstance(value, (bytes, bytearray)):
        raise ValueError(
            "Use LLMDecisionModel for images and files: scoring services do not support binary ContentBlock state"
        )
    raise ValueError(f"In the state: Object of type {type(value).__name__} is not JSON serializable")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON number")
