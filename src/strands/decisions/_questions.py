"""Checks and small facts about questions, which all decision models share."""

from .types import DecisionInput, Question

UNCERTAIN = "uncertain"
"""The option through which a language model says that it cannot tell."""


def check_questions(questions: dict[str, Question]) -> None:
    if not questions:
        raise ValueError("There is nothing to decide: pass at least one question")
    for key, question in questions.items():
        if (fault := _fault_of(question)) is not None:
            raise ValueError(f"In question {key!r}, {fault}")


def _fault_of(question: Question) -> str | None:
    text = question.get("question")
    if not isinstance(text, str) or not text.strip():
        return "question must be a non-empty string"
    options = question.get("uncertainty")
    if isinstance(options, dict) and not is_fraction(options.get("min_confidence", 0)):
        return "uncertainty.min_confidence must be in [0.0, 1.0]"
    choices = question.get("choices")
    if choices == "boolean":
        return None
    if not (isinstance(choices, list) and choices):
        return "choices must be 'boolean' or a non-empty list of strings"
    if not all(isinstance(choice, str) and choice for choice in choices):
        return "choices must be non-empty strings"
    if UNCERTAIN in choices:
        return f"the choice {UNCERTAIN!r} is reserved for the Uncertain answer. Give it another name"
    return "choices must be unique" if len(choices) > len(set(choices)) else None


def is_fraction(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value <= 1


def may_be_uncertain(question: Question) -> bool:
    return question.get("uncertainty") is not False


def is_conversation(state: DecisionInput) -> bool:
    return not isinstance(state, str) and all("role" in item for item in state)
