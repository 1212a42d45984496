"""`Model.structured_output` for a provider whose `stream` takes a `structured_output_model`."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from ..types.content import Message, Messages
from ..types.events import ModelStopReason
from ._assembly import parse_object
from ._calls import process_stream

if TYPE_CHECKING:
    from pydantic import BaseModel

    from .model import Model


async def ask_for_output(
    model: "Model", output_model: "type[BaseModel]", prompt: Messages, system_prompt: str | None, **options: Any
) -> AsyncGenerator[dict[str, Any], None]:
    """Offer the output model as the only tool. Yield the call's events, and last `{"output": ...}`."""
    from ..tools.structured_output.structured_output_utils import convert_pydantic_to_tool_spec

    spec = convert_pydantic_to_tool_spec(output_model)
    options |= {"tool_choice": {"any": {}}, "structured_output_model": output_model}
    chunks = model.stream(prompt, [spec], system_prompt, **options)
    async with aclosing(process_stream(chunks, cancel_signal=options.get("cancel_signal"))) as events:
        async for event in events:
            yield event
            if isinstance(event, ModelStopReason):
                values = _values(event, spec["name"])
                is_wrapped = output_model.__pydantic_root_model__ and values.keys() == {"root"}
                yield {"output": output_model.model_validate(values["root"] if is_wrapped else values)}


def json_object_in(message: Message) -> dict[str, Any] | None:
    """Read a message whose text is one JSON object and nothing else."""
    text = "".join(block["text"] for block in message["content"] if "text" in block).strip()
    return parse_object(text) if text else None


def _values(reply: ModelStopReason, tool_name: str) -> dict[str, Any]:
    values = None
    if reply.stop_reason == "end_turn":
        values = json_object_in(reply.message)
    elif reply.stop_reason == "tool_use":
        calls = [block["toolUse"] for block in reply.message["content"] if "toolUse" in block]
        values = next((call["input"] for call in reversed(calls) if call["name"] == tool_name), None)
    if values is None:
        raise ValueError(
            f"The model neither called {tool_name} nor wrote JSON for it (stop_reason: {reply.stop_reason})."
        )
    return values
