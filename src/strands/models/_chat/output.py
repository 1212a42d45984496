"""Reads a structured answer out of a reply that was not streamed."""

from typing import TYPE_CHECKING, Any, TypeVar

from .steps import arguments_of, field, list_field, text_field
from .translator import texts_of

if TYPE_CHECKING:
    from pydantic import BaseModel

T = TypeVar("T", bound="BaseModel")


def sole_message(reply: Any) -> Any:
    choices = list_field(reply, "choices")
    if len(choices) > 1:
        raise ValueError("Multiple choices found, but structured output needs exactly one. Leave `n` out of params.")
    if not choices:
        raise ValueError("No choices found in the reply, so there is no structured output.")
    return field(choices[0], "message")


def from_text(output_model: type[T], reply: Any) -> T:
    return parse(output_model, "".join(text for kind, text in texts_of(sole_message(reply)) if kind == "text"))


def from_tool_call(output_model: type[T], reply: Any) -> T:
    message = sole_message(reply)
    if calls := list_field(message, "tool_calls"):
        return parse(output_model, arguments_of(calls[0]))
    raise ValueError(f"No tool calls found in the reply. The model said: {text_field(message, 'content')[:200]!r}")


def parse(output_model: type[T], text: str) -> T:
    try:
        return output_model.model_validate_json(text)
    except ValueError as error:
        raise ValueError(f"Failed to parse the model's answer as {output_model.__name__}: {error}") from error
