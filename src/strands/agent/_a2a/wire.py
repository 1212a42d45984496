"""Questions and answers in A2A data parts. The form is upstream's, plus one key that its clients can ignore."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from a2a.types import DataPart, Part
from pydantic import BaseModel, Field

from ..._base.codec import copy_tree, dumps, loads
from ...interrupt._question import CHILD, Interrupt, Origin
from .content import text_part

REPLY_NAME = "agent_response"
BUSY = {"strandsCascade": "busy"}
"""The data of the error for a message to a task that is at work."""

_QUESTIONS, _ANSWER = "interrupts", "interruptResponse"


class Details(BaseModel):
    """What is known of a question beyond upstream's three fields. A server that sends it enforces `reject()`."""

    path: list[str]
    tool_use: dict[str, Any] | None = Field(default=None, alias="toolUse")
    answer_schema: dict[str, Any] | None = Field(default=None, alias="schema")
    approval: bool = False
    asked_at: float | None = Field(default=None, alias="askedAt")
    expires_at: float | None = Field(default=None, alias="expiresAt")


class WireQuestion(BaseModel):
    """A question as the server put it. One without an id wants a plain message for an answer."""

    id: str | None = Field(default=None, alias="interruptId")
    name: str
    reason: Any = None
    details: Details | None = Field(default=None, alias="strandsCascade")

    def as_interrupt(self, local_id: str, asker: str) -> Interrupt:
        known, reason = self.details or Details(path=[asker]), _decoded(self.reason)
        question = Interrupt(local_id, self.name, copy_tree(reason))
        about = (_decoded(known.tool_use), reason, known.answer_schema, known.approval)
        question._origin = Origin(CHILD, known.path, *about, known.asked_at, known.expires_at)
        return question


def question_parts(questions: Sequence[Interrupt]) -> list[Part]:
    lines = "".join(f"\n- {question.name}: {question.reason}" for question in questions)
    listed = [_on_the_wire(question).model_dump(by_alias=True) for question in questions]
    return [text_part("Agent requires input:" + lines), Part(DataPart(data={_QUESTIONS: listed}))]


def questions_in(parts: Iterable[Part]) -> list[WireQuestion]:
    lists = (value for value in _values_of(_QUESTIONS, parts) if isinstance(value, list))
    return [WireQuestion.model_validate(fields) for listed in lists for fields in listed]


def answer_part(question: WireQuestion, value: Any) -> Part:
    plain = json.loads(dumps(value))
    if question.id is not None:
        return Part(DataPart(data={_ANSWER: {"interruptId": question.id, "response": plain}}))
    if isinstance(plain, Mapping):
        return Part(DataPart(data=dict(plain)))
    return text_part(plain if isinstance(plain, str) else dumps(plain))


def answers_in(parts: Sequence[Part]) -> list[Any]:
    """Give the `interruptResponse` blocks of a message.

    Raises:
        ValueError: It holds other parts as well.
    """
    answers = [{_ANSWER: _decoded(fields)} for fields in _values_of(_ANSWER, parts)]
    if 0 < len(answers) < len(parts):
        raise ValueError("Send answers in a message of their own, with no other parts.")
    return answers


def _values_of(key: str, parts: Iterable[Part]) -> list[Any]:
    return [part.root.data[key] for part in parts if isinstance(part.root, DataPart) and key in part.root.data]


def _on_the_wire(question: Interrupt) -> WireQuestion:
    origin = question._origin
    details = Details(
        path=question.path,
        toolUse=_encoded(origin.tool_use),
        schema=origin.schema,
        approval=origin.approval,
        askedAt=origin.asked_at,
        expiresAt=origin.expires_at,
    )
    reason = _encoded(question.reason)
    return WireQuestion(interruptId=question.id, name=question.name, reason=reason, strandsCascade=details)


def _encoded(value: Any) -> Any:
    try:
        return json.loads(dumps(value))
    except (TypeError, ValueError):  # An agent with no session may ask with any object.
        return {str(key): _encoded(item) for key, item in value.items()} if isinstance(value, dict) else str(value)


def _decoded(value: Any) -> Any:
    return loads(json.dumps(value))
