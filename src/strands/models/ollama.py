"""Models served by Ollama, through its own chat API."""

import json
import logging
import secrets
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from typing_extensions import Unpack

from .._base.extras import needs_extra
from ..types.content import Messages
from ..types.exceptions import ModelThrottledException
from ..types.streaming import StreamEvent
from ..types.tools import ToolSpec
from ._blocks import is_given_by_location, log_left_out
from ._chat.base import ChoicelessModel, Chunks, chunks_of
from ._chat.content import Block, Json, content_of, part_or_note, to_part
from ._chat.errors import raise_if_known
from ._chat.kept_clients import KeptClient, kept_client
from ._chat.output import parse
from ._chat.request import function_tools
from ._chat.steps import REASONING, TEXT, TOOL, Step, step, to_event
from ._ignored import warn_of_ignored
from ._output_schema import prompt_asking_for
from .model import BaseModelConfig, CacheConfig, T

with needs_extra("ollama"):
    import ollama

if TYPE_CHECKING:
    from ollama import ChatResponse

logger = logging.getLogger(__name__)

_OPTION_NAMES = {"max_tokens": "num_predict", "stop_sequences": "stop", "temperature": "temperature", "top_p": "top_p"}
_QUEUE_FULL = 503


class OllamaModel(ChoicelessModel):
    """A model on an Ollama server.

    Example:
        model = OllamaModel("http://localhost:11434", model_id="qwen3", options={"num_ctx": 16384})
        agent = Agent(model=model)
    """

    # Parts of the errors that mean a request is too long, beside those known from other servers.
    OVERFLOW_MESSAGES = {"exceeds the available context"}

    _provider_name = "ollama"

    class OllamaConfig(BaseModelConfig, total=False):
        """Settings of an Ollama model.

        Attributes:
            additional_args: Further arguments of `AsyncClient.chat`, such as `think`. They win over all else.
            cache_config: Has no effect here. It is accepted so that one config suits every provider.
            keep_alive: How long the server keeps the model loaded: seconds, or a text such as "5m".
            max_tokens: The most tokens that one reply may have.
            model_id: The name of the model on the server.
            options: Ollama's model options. The named settings win over them, and `num_ctx` is the context window.
            stop_sequences: Texts at which the model ends its reply.
            temperature: How random the answer is. Lower is more predictable.
            top_p: Samples only from the likeliest tokens that add up to this probability.
        """

        additional_args: dict[str, Any] | None
        cache_config: CacheConfig | None
        keep_alive: float | str | None
        max_tokens: int | None
        model_id: str
        options: dict[str, Any] | None
        stop_sequences: list[str] | None
        temperature: float | None
        top_p: float | None

    _config_class = OllamaConfig

    def __init__(
        self,
        host: str | None,
        *,
        ollama_client_args: dict[str, Any] | None = None,
        **model_config: Unpack[OllamaConfig],
    ) -> None:
        """Set up the model.

        Args:
            host: The address of the server. None means `OLLAMA_HOST`, or else the local default.
            ollama_client_args: Keywords for `ollama.AsyncClient`, such as `headers` or `timeout`.
            **model_config: The settings in `OllamaConfig`.
        """
        super().__init__(model_config)
        self.host = host
        self.client_args = ollama_client_args or {}

    def get_config(self) -> Any:
        window = (self.config.get("options") or {}).get("num_ctx")
        if window and "context_window_limit" not in self.config:
            return {**self.config, "context_window_limit": window}
        return self.config

    def format_request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None = None, system_prompt: str | None = None
    ) -> dict[str, Any]:
        """Give the arguments of `AsyncClient.chat`. A block that Ollama has no form for is a `TypeError`.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
        """
        config = self.config
        warn_of_ignored("Ollama", cache_config=config.get("cache_config"))
        named = {option: config[name] for name, option in _OPTION_NAMES.items() if config.get(name) is not None}
        request = {
            "model": self._model_id,
            "messages": _chat_messages(messages, system_prompt),
            "tools": function_tools(tool_specs),
            "options": {**(config.get("options") or {}), **named},
            "stream": True,
        }
        if config.get("keep_alive") is not None:
            request["keep_alive"] = config["keep_alive"]
        return request | (config.get("additional_args") or {})

    def format_chunk(self, event: Step, **kwargs: Any) -> StreamEvent:
        data: Any = event.get("data")
        if event["chunk_type"] == "metadata":
            counts = {"prompt_tokens": data.prompt_eval_count, "completion_tokens": data.eval_count}
            return to_event({**event, "data": counts, "latency_ms": (data.total_duration or 0) // 1_000_000})
        if event["chunk_type"] == "message_stop" and data == "tool_use":
            return {"messageStop": {"stopReason": "tool_use"}}
        if event["chunk_type"] == "content_start" and event.get("data_type") == TOOL:
            data = {"id": f"tooluse_{secrets.token_hex(12)}", "function": data.function}  # The SDK's calls have no id.
        elif event["chunk_type"] == "content_delta" and event.get("data_type") == TOOL:
            data = json.dumps(data.function.arguments)
        return to_event({**event, "data": data})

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
        schema = output_model.model_json_schema()
        # `format` limits the tokens that can be sampled. The model itself sees only the prompt.
        request = self.format_request(prompt, system_prompt=prompt_asking_for(system_prompt, schema))
        async with self._client() as client:
            reply = await client.chat(**request | {"format": schema, "stream": False})
        yield {"output": parse(output_model, reply.message.content or "")}

    def _reader(self, options: Json) -> "_Reader":
        return _Reader()

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        async with self._client() as client, chunks_of(await client.chat(**request)) as chunks:
            yield chunks

    async def _build_client(self, kept: KeptClient) -> Any:
        client = ollama.AsyncClient(self.host, **self.client_args)
        # Before 0.6.2 the SDK has no way to hang up but through its HTTP client.
        await kept.closer.enter_async_context(client if hasattr(client, "__aenter__") else client._client)  # noqa: SLF001
        return client

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Any]:
        arguments = [self.host, self.client_args]
        try:
            async with kept_client("ollama", ollama.AsyncClient, arguments, self._build_client) as client:
                yield client
        except ollama.ResponseError as error:
            if error.status_code == _QUEUE_FULL:
                raise ModelThrottledException(str(error)) from error
            raise_if_known(error, str(error), error.status_code, self.OVERFLOW_MESSAGES)
            raise


class _Reader:
    """One text block spans the reply, and thoughts and calls open and close inside it: handlers expect that order."""

    def __init__(self) -> None:
        self._last: ChatResponse | None = None
        self._thinking = False
        self._called_tools = False

    def start(self) -> list[Step]:
        return [step("message_start"), step("content_start", TEXT)]

    def feed(self, chunk: "ChatResponse") -> list[Step]:
        self._last = chunk
        message = chunk.message
        steps = []
        if message.thinking:
            steps += [*self._set_thinking(True), step("content_delta", REASONING, message.thinking)]
        for call in message.tool_calls or ():
            self._called_tools = True
            steps += self._set_thinking(False)
            steps += [step(stage, TOOL, call) for stage in ("content_start", "content_delta", "content_stop")]
        if message.content:
            steps += [*self._set_thinking(False), step("content_delta", TEXT, message.content)]
        return steps

    def finish(self) -> list[Step]:
        steps = [*self._set_thinking(False), step("content_stop", TEXT)]
        if self._last is None:
            return [*steps, step("message_stop")]
        # The server sends only calls that it could parse whole, so they stand even if the reply was then cut short.
        reason = "tool_use" if self._called_tools else self._last.done_reason
        return [*steps, step("message_stop", data=reason), step("metadata", data=self._last)]

    def _set_thinking(self, thinking: bool) -> list[Step]:
        changed = thinking != self._thinking
        self._thinking = thinking
        return [step("content_start" if thinking else "content_stop", REASONING)] if changed else []


def _chat_messages(messages: Messages, system_prompt: str | None) -> list[Json]:
    """Ollama's messages have no blocks, so each block becomes a message."""
    writer = _MessageWriter()
    sent: list[Json] = [{"role": "system", "content": system_prompt}] if system_prompt else []
    for position, message in enumerate(messages, 1):
        for block in message["content"]:
            sent.extend(writer.write(message["role"], block, is_latest=position == len(messages)))
    log_left_out(logger, writer.skipped)
    return sent


class _MessageWriter:
    """Takes a conversation's blocks in order, because a result must carry the name of its call."""

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self._tool_names: dict[str, str] = {}

    def write(self, role: str, block: Block, is_latest: bool) -> Iterator[Json]:
        if is_given_by_location(block):
            self.skipped["left out media given by location: Ollama needs the bytes"] += 1
        elif "image" in block:
            yield {"role": role, "images": [block["image"]["source"]["bytes"]]}
        elif "toolUse" in block:
            call = block["toolUse"]
            self._tool_names[call["toolUseId"]] = call["name"]
            yield {"role": role, "tool_calls": [{"function": {"name": call["name"], "arguments": call["input"]}}]}
        elif "toolResult" in block:
            yield from self._result(block["toolResult"])
        elif "reasoningContent" in block:
            self.skipped["left out earlier reasoning"] += 1
        elif "cachePoint" not in block:
            yield {"role": role, "content": part_or_note(block, _as_text, "Ollama", is_latest)["text"]}

    def _result(self, result: Block) -> list[Json]:
        """The SDK's calls have no id, so the model matches a result to its call by the name."""
        written = [each for item in content_of(result) for each in self.write("tool", item, is_latest=False)]
        name = self._tool_names.get(result["toolUseId"])
        named = {"tool_name": name} if name else {}
        return [{**message, **named} for message in written or [{"role": "tool", "content": ""}]]


def _as_text(block: Block) -> Json:
    return to_part(block, {}, "Ollama")
