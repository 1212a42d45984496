"""Mistral's API."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from typing_extensions import Unpack

from .._base.extras import needs_extra
from .._base.warn import warn_caller
from ..types.content import Messages
from ..types.tools import ToolSpec
from ._chat.base import ChatModel, Chunks, chunks_of
from ._chat.caching import key_field
from ._chat.content import Block, Json, data_url, file_name, flatten, text_part
from ._chat.errors import mapped_errors
from ._chat.kept_clients import KeptClient, kept_client
from ._chat.output import T, from_tool_call
from ._chat.refusals import with_a_reply_to_each_result, with_mistral_ids
from ._chat.request import chat_messages, function_tools, parts_dialect, system_message, text_result
from ._chat.translator import Habits
from ._ignored import warn_of_ignored
from ._older_sdks import takes
from .model import BaseModelConfig, CacheConfig

with needs_extra("mistral"):
    from mistralai.client import Mistral
    from mistralai.client.errors import MistralError

_SENT_SETTINGS = ("max_tokens", "temperature", "top_p", "stream")


def _image_part(image: Block) -> Json:
    return {"type": "image_url", "image_url": data_url("image", image)}


def _document_part(document: Block) -> Json:
    return {
        "type": "document_url",
        "document_url": data_url("document", document),
        "document_name": file_name(document),
    }


def _thinking_part(reasoning: Block) -> Json:
    return {"type": "thinking", "thinking": [text_part(reasoning["reasoningText"]["text"])]}


def _acceptable(request: Json) -> Json:
    """Mend what Mistral is known to refuse: other providers' call ids, and a user message right behind a result."""
    return with_a_reply_to_each_result(with_mistral_ids(request))


def _sendable(chat: Any, request: Json) -> Json:
    """Early SDKs have no argument for the cache key, and no way to add a field."""
    if "prompt_cache_key" not in request or takes(chat.stream_async, "prompt_cache_key"):
        return request
    warn_caller("cache_config is ignored: this mistralai cannot send its key. Upgrade with: pip install -U mistralai")
    return {name: value for name, value in request.items() if name != "prompt_cache_key"}


_DIALECT = parts_dialect(
    "Mistral",
    {"image": _image_part, "document": _document_part, "reasoningContent": _thinking_part},
    sends_reasoning=True,
    result=text_result("Mistral", "\n"),
    pack=lambda role, parts: flatten(parts, " "),
)


class MistralModel(ChatModel):
    """A model on Mistral's platform.

    Example:
        model = MistralModel(model_id="mistral-large-latest", temperature=0.2)  # It reads MISTRAL_API_KEY.
        agent = Agent(model=model)
    """

    # Signs of a full context window, besides those that all providers know. A subclass can add its server's.
    OVERFLOW_MESSAGES: set[str] = set()

    class MistralConfig(BaseModelConfig, total=False):
        """Settings of a Mistral model.

        Attributes:
            model_id: The name of the model on the server.
            max_tokens: The most tokens that one reply may have.
            temperature: How random the answer is, from 0 to 1.
            top_p: Samples only from the likeliest tokens that add up to this probability.
            stream: False asks for each reply in one piece.
            cache_config: Only its key has an effect.
        """

        model_id: str
        max_tokens: int | None
        temperature: float | None
        top_p: float | None
        stream: bool | None
        cache_config: CacheConfig | None

    _config_class = MistralConfig
    _provider_name = "mistral"
    _habits = Habits(requires_reply=True)

    def __init__(
        self,
        api_key: str | None = None,
        *,
        client_args: dict[str, Any] | None = None,
        **model_config: Unpack[MistralConfig],
    ) -> None:
        """Set up the model.

        Args:
            api_key: Without one, the SDK reads `MISTRAL_API_KEY`.
            client_args: Keywords for the SDK's `Mistral` class.
            **model_config: The settings in `MistralConfig`.

        Raises:
            ValueError: `temperature` or `top_p` is not between 0 and 1.
        """
        super().__init__({"stream": True, **model_config})
        for name in ("temperature", "top_p"):
            if not 0 <= (self.config.get(name) or 0) <= 1:
                raise ValueError(f"{name} must be between 0.0 and 1.0, not {self.config[name]}")
        self.client_args = {**(client_args or {}), **({"api_key": api_key} if api_key else {})}

    def format_request(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        agent_metadata: Any = None,
    ) -> Json:
        """Give the keywords for the SDK's chat methods.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            agent_metadata: Names the calling agent's session, from which a cache key is made.
        """
        warn_of_ignored("Mistral", cache_config=self.config.get("cache_config"), except_fields=("cache_key",))
        return {
            "model": self._model_id,
            "messages": chat_messages(messages, _DIALECT, system_message(system_prompt)),
            **{name: self.config[name] for name in _SENT_SETTINGS if name in self.config},
            **({"tools": function_tools(tool_specs)} if tool_specs else {}),
            **key_field(self.config.get("cache_config"), agent_metadata),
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
        spec: ToolSpec = {
            "name": f"extract_{output_model.__name__.lower()}",
            "description": f"Give your answer as a {output_model.__name__}.",
            "inputSchema": {"json": output_model.model_json_schema()},
        }
        request = _acceptable(self.format_request(prompt, [spec], system_prompt))
        request.update(stream=False, tool_choice="any", parallel_tool_calls=False)
        async with self._chat() as chat:
            reply = await chat.complete_async(**_sendable(chat, request))
        yield {"output": from_tool_call(output_model, reply)}

    def _request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None, system_prompt: str | None, options: Json
    ) -> Json:
        warn_of_ignored(type(self).__name__, tool_choice=options["tool_choice"])
        request = self.format_request(messages, tool_specs, system_prompt, options.get("agent_metadata"))
        return _acceptable(request)

    async def _build_client(self, kept: KeptClient) -> Any:
        return await kept.closer.enter_async_context(Mistral(**self.client_args))

    @asynccontextmanager
    async def _chat(self) -> AsyncIterator[Any]:
        with mapped_errors(MistralError, phrases=self.OVERFLOW_MESSAGES):
            async with kept_client("mistralai", Mistral, self.client_args, self._build_client) as client:
                yield client.chat

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        async with self._chat() as chat:
            request = _sendable(chat, request)
            if self.config["stream"]:
                async with chunks_of(await chat.stream_async(**request)) as events:
                    yield (event.data async for event in events)
            else:
                async with chunks_of(await chat.complete_async(**request), streamed=False) as chunks:
                    yield chunks
