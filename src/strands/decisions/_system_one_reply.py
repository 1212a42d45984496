"""Checking a System One reply. A decision may stand in for a person's, so a reply that does not add up is refused."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from ..types.event_loop import Usage
from ..types.exceptions import StructuredOutputException
from .types import Question

_Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
_Count = Annotated[float, Field(strict=True, ge=0, lt=2**53, multiple_of=1)]
_Shape = TypeVar("_Shape", bound=BaseModel)

_FLOAT_NOISE = 1e-6
_DECIMALS = 4  # Some servers round each probability to this many places.

# Pydantic's messages for these fields would show a pattern, or only one end of the range.
_PROBABILITY_RULE = "must be a non-negative finite number of at most 1"
_RULES = {
    "model": "must be a non-empty string that names the model which answered",
    "noul": _PROBABILITY_RULE,
    "confidence": _PROBABILITY_RULE,
}


class _Body(BaseModel):
    model: str = Field(pattern=r"\S")
    answers: dict[str, Any]
    usage: dict[str, Any] | None = None


class _Tokens(BaseModel):
    input_tokens: _Count
    output_tokens: _Count


class _YesOrNo(BaseModel):
    type: Literal["noul"]
    noul: _Probability


class _Pick(BaseModel):
    type: Literal["choice"]
    choice: str
    probabilities: dict[str, _Probability]
    confidence: _Probability


@dataclass
class Scored:
    value: bool | str
    probabilities: dict[str, float]
    confidence: float


@dataclass
class Reply:
    model_id: str
    answers: dict[str, Scored]
    usage: Usage | None


def read_reply(payload: Any, questions: dict[str, Question]) -> Reply:
    body = shaped(_Body, payload, "response")
    answers = {}
    for key, question in questions.items():
        if key not in body.answers:
            raise StructuredOutputException(f"The decision service omitted the answer to {key!r}")
        answers[key] = _scored(body.answers[key], question, f"answer to {key!r}")
    return Reply(body.model, answers, _usage(body.usage))


def shaped(shape: type[_Shape], value: Any, subject: str) -> _Shape:
    """Validate one object of a reply."""
    if not isinstance(value, dict):
        raise StructuredOutputException(
            f"The decision provider {subject} must be an object, and it is {type(value).__name__}"
        )
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        faults = "; ".join(map(_describe, error.errors()))
        raise StructuredOutputException(f"The decision service's {subject} is malformed. {faults}") from error


def _describe(fault: Any) -> str:
    place = ".".join(map(str, fault["loc"]))
    rule = _RULES.get(fault["loc"][0])
    return f"{place}: {fault['msg']}" if rule is None else f"{place} {rule}"


def _scored(answer: Any, question: Question, subject: str) -> Scored:
    choices = question["choices"]
    if choices == "boolean":
        yes = shaped(_YesOrNo, answer, subject).noul
        return Scored(yes >= 0.5, {"true": yes, "false": 1 - yes}, confidence=abs(2 * yes - 1))
    pick = shaped(_Pick, answer, subject)
    if (fault := _contradiction(pick, choices)) is not None:
        raise StructuredOutputException(f"The decision service's {subject} does not add up: {fault}")
    return Scored(pick.choice, {choice: pick.probabilities[choice] for choice in choices}, pick.confidence)


def _contradiction(pick: _Pick, choices: list[str]) -> str | None:
    if pick.choice not in choices:
        return f"{pick.choice!r} is an unknown choice"
    if pick.probabilities.keys() != set(choices):
        return "the probabilities must cover exactly the requested choices"
    shares = list(pick.probabilities.values())
    slack = _FLOAT_NOISE
    if all(abs(share - round(share, _DECIMALS)) < 1e-10 for share in shares):
        slack += len(shares) * 0.5 * 10**-_DECIMALS
    if abs(1 - sum(shares)) > slack:
        return "the probabilities must sum to 1"
    if max(shares) - pick.probabilities[pick.choice] > _FLOAT_NOISE:
        return "the choice must have the highest probability"
    return None


def _usage(reported: dict[str, Any] | None) -> Usage | None:
    try:
        tokens = _Tokens.model_validate(reported)
    except ValidationError:  # The answers are good without the counts.
        return None
    sent = int(tokens.input_tokens)
    received = int(tokens.output_tokens)
    return {"inputTokens": sent, "outputTokens": received, "totalTokens": sent + received}
