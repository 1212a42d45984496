"""Reading a list of answers, and checking that each fits its question."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .._base.codec import copy_tree, dumps, json_form, same_value
from ._decisions import APPROVE, EXPIRE, decision_in, detail_of, without_envelope
from ._question import HANDMADE, UNKNOWN_OUTCOME, Interrupt, not_an_approval
from ._rules import allows_remembering, is_edit, names_people, setting

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ._state import InterruptState

_BLOCK = "interruptResponse"
_EFFECTS = ("succeeded", "failed")
# Programs match on the first part, which is upstream's.
_WAYS_ON = (
    "must resume from interrupt with list of interruptResponse's. "
    "Answer pending_interrupts (if a resume was cut short, send its answers again, or []), "
    "or call abandon_interrupts() to give the pause up. "
    'An Agent, but not a Graph or a Swarm, also takes a new prompt with while_paused="reply" or "abandon".'
)


def holds_answers(prompt: Any) -> bool:
    return isinstance(prompt, list) and any(isinstance(block, dict) and _BLOCK in block for block in prompt)


def read_answers(prompt: Any) -> dict[str, Any]:
    """Give the answers of a prompt by id. It has to consist of them alone."""
    answers: dict[str, Any] = {}
    for name, value in listed_answers(prompt):
        if not same_value(answers.setdefault(name, value), value):
            raise ValueError(f"interrupt_id=<{name}> | the list holds two different answers to it. Send one.")
    return answers


def signers_in(prompt: Any) -> dict[str, str]:
    """Give who has signed each answer of a list that `read_answers` has accepted."""
    signers: dict[str, Any] = {}
    for fields in (block[_BLOCK] for block in prompt):
        name = fields["interruptId"]
        given = [by for by in (fields.get("by"), signer_of(fields["response"])) if by is not None]
        if not all(isinstance(by, str) and by == given[0] for by in given):
            raise ValueError(f"interrupt_id=<{name}> | `by` takes one name, as text; got {given}")
        if given and given[0].strip():
            signers.setdefault(name, given[0])
    return signers


def signer_of(response: Any) -> Any:
    return detail_of(without_envelope(response), "by")


def listed_answers(prompt: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(prompt, list):
        hint = " A single answer goes in a list too." if isinstance(prompt, dict) else ""
        raise TypeError(f"prompt_type={type(prompt)} | {_WAYS_ON}{hint}")
    kinds = (kind for block in prompt for kind in (block if isinstance(block, dict) else [type(block).__name__]))
    if foreign := [kind for kind in kinds if kind != _BLOCK]:
        raise TypeError(f"content_types=<{foreign}> | {_WAYS_ON}")
    for block in prompt:
        fields = block.get(_BLOCK)
        if not isinstance(fields, dict) or not fields.keys() >= {"interruptId", "response"}:
            raise KeyError(f"an interruptResponse needs an interruptId and a response; got {fields!r}")
        name, value = fields["interruptId"], fields["response"]
        if value is None:
            raise ValueError(f"interrupt_id=<{name}> | interrupt response must not be None, which means unanswered")
        yield name, value


def take_back_unchecked(state: InterruptState) -> dict[str, Any]:
    """Undo answers that were written straight into `.response`, and give them, to be checked like any other."""
    unchecked = {}
    for name, question in state.interrupts.items():
        if question.response is not None:
            entry = state.ledger.latest(name)
            accepted = None if entry is None or entry["outcome"] == "reopened" else entry["response"]
            if accepted is None or not same_value(accepted, question.response):
                unchecked[name], question.response = question.response, copy_tree(accepted)
    return unchecked


def check_answers(state: InterruptState, answers: Mapping[str, Any], *, stored: bool) -> dict[str, Any]:
    """Give the answers that change something, in the form in which they are kept. Raises if any one is wrong."""
    news = {}
    for name, given in answers.items():
        value = kept_form(given, f"the answer to {name}", stored=stored)
        question = state.interrupts.get(name)
        if _is_approval(state, name):
            value = without_envelope(value)
        if question is None:
            if name not in (state.resume_answers or ()):
                raise KeyError(f"interrupt_id=<{name}> | no interrupt found. It is finished, or was never asked here.")
            if not _same_answer((state.resume_answers or {})[name], value):
                raise _too_late(name)
        elif question.response is None or not _same_answer(question.response, value):
            outcome = (state.ledger.latest(name) or {}).get("outcome")
            # An open question that has had its effect comes from an older snapshot of the session.
            is_final = question.response is not None and (outcome or names_people(question._origin.rules))
            if is_final or (stored and outcome in _EFFECTS and _is_unique(question)):
                raise _too_late(name)
            _check_fit(question, value)
            if stored and question._origin.schema is not None and hasattr(given, "model_validate"):
                _check_round_trip(question, given, value)
            news[name] = value
    return news


def kept_form(value: Any, label: str, *, stored: bool) -> Any:
    """Copy a reason or an answer. If a session will store it, it takes its JSON form now, restart or not."""
    if not stored:
        return copy_tree(value)
    try:
        return json_form(value)
    except TypeError as error:
        raise TypeError(f"The session cannot store {label}: {error}. Use plain data.") from None


def as_model(model: type[BaseModel], answer: Any) -> BaseModel:
    try:
        return model.model_validate(answer)
    except ValueError:
        with suppress(TypeError):  # A strict model takes a date as text only from JSON.
            return model.model_validate_json(dumps(answer))
        raise


def _same_answer(kept: Any, sent: Any) -> bool:
    if decision_in(kept, is_approval=False) == EXPIRE:
        return True  # Whatever was sent came too late the first time, too.
    if decision_in(kept, is_approval=False) is None and decision_in(sent, is_approval=False) is None:
        return same_value(kept, sent)
    # Another person may continue a resume with the same decision.
    decisions = [(decision_in(each, is_approval=True), detail_of(each, "input")) for each in (kept, sent)]
    return same_value(*decisions)


def _is_approval(state: InterruptState, name: str) -> bool:
    if name in state.interrupts:
        return state.interrupts[name]._origin.approval
    return (state.ledger.latest(name) or {}).get("decision") not in (None, "answer")


def _is_unique(question: Interrupt) -> bool:
    return question._origin.kind != HANDMADE  # A tool may use its own id again.


def _too_late(name: str) -> ValueError:
    return ValueError(f"interrupt_id=<{name}> | an earlier answer has been acted on. Send that one, or leave it out.")


def _check_round_trip(question: Interrupt, given: BaseModel, kept: Any) -> None:
    """The asker gets what the stored form validates to, and validators or secrets can make that something else."""
    with suppress(ValueError):
        if as_model(type(given), kept) == given:
            return
    raise ValueError(
        f"The answer to {question.name!r} would not come out of the session as the same {type(given).__name__}. "
        "Answer with a dict of the values that it is built from."
    )


def _check_approval(question: Interrupt, value: Any) -> None:
    origin = question._origin
    if (edit := detail_of(value, "input")) is not None:
        from ._schema import check_edit

        if is_edit(origin, value) and not all(setting(rule, "allow_edit") for rule in origin.rules):
            raise ValueError("The policy has allow_edit=False. Approve the call as it was shown, or reject it.")
        check_edit(edit, origin)
    if (remember := detail_of(value, "remember")) not in (None, "tool", "input"):
        raise ValueError(f'remember takes "tool" or "input", not {remember!r}')
    if remember is not None and not allows_remembering(origin.rules):
        raise ValueError("An approval is only remembered if each policy that asked has allow_remember=True.")


def _check_result(question: Interrupt, value: Any) -> None:
    """An answer in the form of a tool result goes into the history as it is, so it has to be one that models take."""
    is_for_once = isinstance(question.reason, dict) and "once" in question.reason
    if not is_for_once and is_tool_result(value):
        from ._schema import TOOL_RESULT_CONTENT, check_against

        check_against(TOOL_RESULT_CONTENT, value["content"], "The content of the result (blocks such as {'text': ...})")


def is_tool_result(value: Any) -> bool:
    is_shaped = isinstance(value, dict) and isinstance(value.get("content"), list)
    return is_shaped and value.get("status") in ("success", "error")


def _check_fit(question: Interrupt, value: Any) -> None:
    origin = question._origin
    decision = decision_in(value, is_approval=origin.approval)
    if origin.approval and decision is None:
        raise ValueError(f"{question.name!r} takes approve(), reject(), True or False. {value!r} is none of them.")
    if decision == APPROVE and not origin.approval:
        raise not_an_approval(question)
    if decision == APPROVE:
        _check_approval(question, value)
    elif decision is None and question.name == UNKNOWN_OUTCOME and origin.schema is None:
        _check_result(question, value)
    elif decision is None and origin.schema is not None:
        from ._schema import check_against

        check_against(origin.schema, value, f"The answer to {question.name!r}")
