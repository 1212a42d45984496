"""A model that follows a script."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from .._base.codec import dumps
from ..models.model import Model

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..types.content import Messages
    from ..types.tools import ToolSpec

T = TypeVar("T", bound="BaseModel")


def tool_call(name: str, /, *, tool_use_id: str | None = None, **input: Any) -> dict[str, Any]:
    """Describe a request for a tool, as a turn of a `ScriptedModel` or a part of one.

    Args:
        name: The tool to call.
        tool_use_id: The call's id. By default it is made from the call's place in the script.
        **input: The tool's arguments.
    """
    return {"toolUse": {"toolUseId": tool_use_id, "name": name, "input": input}}


class ScriptedModel(Model):
    """Streams the turns that it was given, as a real provider would.

    It keeps no position of its own: the number of assistant messages in the history picks the turn. So an agent that
    is restored in another process goes on where the first left off.

    A turn is text, a `tool_call`, a list of those, an exception to raise, or a function from the messages to a turn.

    Args:
        turns: The replies, in order. Asking for one more raises `IndexError`.
        **config: What `get_config` reports, such as a `context_window_limit`.

    Attributes:
        requests: The arguments of each call so far.

    Raises:
        TypeError: `turns` is a single turn, and not a list of them.

    Example:
        model = ScriptedModel([tool_call("refund", order="A-1", amount=40), "Refunded."])
        agent = Agent(model=model, tools=[refund])
    """

    def __init__(self, turns: Sequence[Any], **config: Any) -> None:
        if isinstance(turns, (str, dict)):
            raise TypeError("ScriptedModel takes a list of turns, such as [tool_call('refund', order='A1'), 'Done.']")
        self.turns = list(turns)
        self.config = {"model_id": "scripted", **config}
        self.requests: list[dict[str, Any]] = []

    def get_config(self) -> dict[str, Any]:
        return self.config

    def update_config(self, **model_config: Any) -> None:
        self.config.update(model_config)

    async def stream(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        **kwargs: Any,
    ) -> AsyncGenerator[Any, None]:
        self.requests.append({"messages": messages, "tool_specs": tool_specs, "system_prompt": system_prompt, **kwargs})
        number, blocks = self._turn_for(messages)
        yield {"messageStart": {"role": "assistant"}}
        for position, block in enumerate(blocks):
            for chunk in _chunks(block, f"call_{number}_{position}"):
                yield chunk
        yield {"messageStop": {"stopReason": "end_turn" if all(isinstance(b, str) for b in blocks) else "tool_use"}}
        usage = {"inputTokens": len(messages), "outputTokens": len(blocks), "totalTokens": len(messages) + len(blocks)}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 0}}}

    async def structured_output(
        self, output_model: type[T], prompt: Messages, system_prompt: str | None = None, **kwargs: Any
    ) -> AsyncGenerator[dict[str, Any], None]:
        """Read the turn's last block as the output: a `tool_call` with its fields, or JSON text.

        Args:
            output_model: The pydantic model that the reply has to fit.
            prompt: The conversation to answer.
            system_prompt: The system prompt as text.
            **kwargs: Accepted for subclasses, and not used.
        """
        last = self._turn_for(prompt)[1][-1]
        is_text = isinstance(last, str)
        yield {
            "output": output_model.model_validate_json(last) if is_text else output_model(**last["toolUse"]["input"])
        }

    def _turn_for(self, messages: Messages) -> tuple[int, list[Any]]:
        number = sum(message["role"] == "assistant" for message in messages)
        if number >= len(self.turns):
            raise IndexError(f"The script has {len(self.turns)} turns, and the agent asks for turn {number + 1}")
        turn = self.turns[number]
        turn = turn(messages) if callable(turn) else turn
        if isinstance(turn, BaseException):
            raise turn
        return number, turn if isinstance(turn, list) else [turn]


def _chunks(block: Any, call_id: str) -> Iterator[dict[str, Any]]:
    if isinstance(block, str):
        start = {}
        delta = {"text": block}
    else:
        call = block["toolUse"]
        start = {"toolUse": {"toolUseId": call.get("toolUseId") or call_id, "name": call["name"]}}
        # Text goes out as it is, which lets a script send arguments that are not valid JSON.
        delta = {"toolUse": {"input": call["input"] if isinstance(call["input"], str) else dumps(call["input"])}}  # type: ignore[dict-item]
    yield {"contentBlockStart": {"start": start}}
    yield {"contentBlockDelta": {"delta": delta}}
    yield {"contentBlockStop": {}}
