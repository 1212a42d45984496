"""Meta's Llama API."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AbstractContextManager, aclosing, asynccontextmanager
from typing import Any

from typing_extensions import Unpack, deprecated

from .._base.bridge import run_in_thread
from .._base.extras import needs_extra
from ..types.content import Messages
from ..types.tools import ToolSpec
from ._blocking.line import Line
from ._blocking.pump import pumped
from ._chat.base import ChoicelessModel, Chunks
from ._chat.content import Block, Json, bare_image_part, flatten, text_part
from ._chat.errors import mapped_errors
from ._chat.output import T, parse
from ._chat.request import chat_messages, function_call, function_tools, parts_dialect, system_message
from ._chat.steps import field, list_field, text_field
from ._chat.translator import Habits
from .model import BaseModelConfig

with needs_extra("llamaapi"):
    import llama_api_client
    from llama_api_client import LlamaAPIClient

_SENT_SETTINGS = ("max_completion_tokens", "repetition_penalty", "temperature", "top_k", "top_p")
_COUNTS = {f"num_{name}": name for name in ("prompt_tokens", "completion_tokens", "total_tokens")}


def _call(tool_use: Block) -> Json:
    return {name: value for name, value in function_call(tool_use).items() if name != "type"}


def _pack(role: str, parts: list[Json]) -> Any:
    """An assistant's message holds one part, not a list."""
    text = flatten(parts, "\n")
    return text_part(text) if role == "assistant" and text and isinstance(text, str) else parts or ""


_DIALECT = parts_dialect("LlamaAPI", {"image": bare_image_part}, call=_call, pack=_pack)


@deprecated("LlamaAPIModel is deprecated, as is Meta's service. Bedrock, Ollama and llama.cpp also run Llama models.")
class LlamaAPIModel(ChoicelessModel):
    """A model on Meta's hosted service."""

    # Signs of a full context window, besides those that all providers know. A subclass can add its server's.
    OVERFLOW_MESSAGES: set[str] = set()

    class LlamaConfig(BaseModelConfig, total=False):
        """Settings of a Llama API model. Each goes into the request under its own name.

        Attributes:
            model_id: The name of the model on the server.
            repetition_penalty: Above 1, makes the model less likely to repeat itself.
            temperature: How random the answer is. Lower is more predictable.
            top_p: Samples only from the likeliest tokens that add up to this probability.
            max_completion_tokens: The most tokens that one reply may have.
            top_k: Samples only from this many of the likeliest tokens.
        """

        model_id: str
        repetition_penalty: float | None
        temperature: float | None
        top_p: float | None
        max_completion_tokens: int | None
        top_k: int | None

    _config_class = LlamaConfig
    _provider_name = "llamaapi"
    _habits = Habits(opens_with_text=True)

    def __init__(self, *, client_args: dict[str, Any] | None = None, **model_config: Unpack[LlamaConfig]) -> None:
        """Set up the model.

        Args:
            client_args: Keywords for `LlamaAPIClient`, which blocks and so is called on a thread.
            **model_config: The settings in `LlamaConfig`.
        """
        super().__init__(model_config)
        self.client = LlamaAPIClient(**client_args or {})

    def format_request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None = None, system_prompt: str | None = None
    ) -> Json:
        """Give the keywords for `chat.completions.create`.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
        """
        return {
            "model": self._model_id,
            "messages": chat_messages(messages, _DIALECT, system_message(system_prompt)),
            "tools": function_tools(tool_specs),
            "stream": True,
            **{name: self.config[name] for name in _SENT_SETTINGS if name in self.config},
        }

    async def structured_output(
        self, output_model: type[T], prompt: Messages, system_prompt: str | None = None, **kwargs: Any
    ) -> AsyncGenerator[dict[str, T | Any], None]:
        """Ask for an answer in the form of `output_model`. The last event holds it under "output".

        Args:
            output_model: The pydantic model that the reply has to fit.
            prompt: The conversation to answer.
            system_prompt: The system prompt as text.
            **kwargs: Accepted for subclasses, and not used.
        """
        schema = {"name": output_model.__name__, "schema": output_model.model_json_schema()}
        request = self.format_request(prompt, None, system_prompt)
        request.update(stream=False, response_format={"type": "json_schema", "json_schema": schema})
        with self._mapped_errors():
            reply = await run_in_thread(self.client.chat.completions.create, **request)
        content = field(reply, "completion_message", "content")
        yield {"output": parse(output_model, content if isinstance(content, str) else text_field(content, "text"))}

    def _mapped_errors(self) -> AbstractContextManager[None]:
        return mapped_errors(llama_api_client.APIError, phrases=self.OVERFLOW_MESSAGES)

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        def read(line: Line) -> Iterator[Json]:
            return (_as_chunk(item.event) for item in line.read(self.client.chat.completions.create(**request)))

        with self._mapped_errors():
            async with aclosing(pumped(read, None)) as chunks:
                yield chunks


def _as_chunk(event: Any) -> Json:
    """Present an event as a Chat Completions chunk."""
    piece = field(event, "delta")
    delta = {"tool_calls": [piece]} if field(piece, "type") == "tool_call" else {"content": field(piece, "text")}
    usage = {_COUNTS[item.metric]: int(item.value) for item in list_field(event, "metrics") if item.metric in _COUNTS}
    return {"choices": [{"delta": delta, "finish_reason": field(event, "stop_reason")}], "usage": usage}
