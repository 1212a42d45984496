"""Writer's Palmyra models."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from typing_extensions import Unpack

from .._base.extras import needs_extra
from ..types.content import Messages
from ..types.tools import ToolSpec
from ._chat.base import ChoicelessModel, Chunks, chunks_of
from ._chat.connection import sdk_client
from ._chat.content import Json, bare_image_part, flatten
from ._chat.errors import mapped_errors
from ._chat.output import T, from_text
from ._chat.request import chat_messages, function_tools, parts_dialect, system_message, text_result
from ._chat.translator import Habits
from ._ignored import warn_of_ignored
from .model import BaseModelConfig, CacheConfig

with needs_extra("writer"):
    import writerai

_UNSENT_SETTINGS = {*BaseModelConfig.__annotations__, "model_id", "cache_config"}
_TEXT_LABEL = "a Writer model other than palmyra-x5"
_VISION = parts_dialect("Writer", {"image": bare_image_part}, pack=lambda role, parts: parts or "")
_TEXT = parts_dialect(
    _TEXT_LABEL, {}, result=text_result(_TEXT_LABEL, "\n"), pack=lambda role, parts: flatten(parts, "\n")
)


class WriterModel(ChoicelessModel):
    """A model on Writer's platform.

    Example:
        model = WriterModel(client_args={"api_key": key}, model_id="palmyra-x5")
        agent = Agent(model=model)
    """

    # Signs of a full context window, besides those that all providers know. A subclass can add its server's.
    OVERFLOW_MESSAGES: set[str] = set()

    class WriterConfig(BaseModelConfig, total=False):
        """Settings of a Writer model.

        Attributes:
            model_id: The name of the model on the server.
            max_tokens: The most tokens that one reply may have.
            cache_config: Has no effect here. It is accepted so that one config suits every provider.
            stop: Text at which the model ends its reply.
            stream_options: Token counts come only with `{"include_usage": True}`.
            temperature: How random the answer is. Lower is more predictable.
            top_p: Samples only from the likeliest tokens that add up to this probability.
        """

        model_id: str
        max_tokens: int | None
        cache_config: CacheConfig | None
        stop: str | list[str] | None
        stream_options: dict[str, Any]
        temperature: float | None
        top_p: float | None

    _config_class = WriterConfig
    _provider_name = "writer"
    _habits = Habits(opens_with_text=True, requires_reply=True)

    def __init__(self, client_args: dict[str, Any] | None = None, **model_config: Unpack[WriterConfig]) -> None:
        """Set up the model.

        Args:
            client_args: Keywords for `writerai.AsyncClient`, such as `api_key`.
            **model_config: The settings in `WriterConfig`.
        """
        super().__init__(model_config)
        self._client_args = client_args or {}
        # Checks the arguments now, and is there for the user's own calls. Ours need one for each event loop.
        self.client = writerai.AsyncClient(**self._client_args)

    def format_request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None = None, system_prompt: str | None = None
    ) -> Json:
        """Give the keywords for `chat.chat`.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
        """
        warn_of_ignored("Writer", cache_config=self.config.get("cache_config"))
        dialect = _VISION if self._model_id == "palmyra-x5" else _TEXT
        return {
            **{name: value for name, value in self.config.items() if name not in _UNSENT_SETTINGS},
            **({"tools": function_tools(tool_specs)} if tool_specs else {}),
            "model": self._model_id,
            "messages": chat_messages(messages, dialect, system_message(system_prompt)),
            "stream": True,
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
        shape = {"type": "json_schema", "json_schema": {"schema": output_model.model_json_schema()}}
        request = self.format_request(prompt, None, system_prompt) | {"stream": False, "response_format": shape}
        request.pop("stream_options", None)
        async with self._reply(request) as reply:
            output = from_text(output_model, reply)
        yield {"output": output}

    @asynccontextmanager
    async def _reply(self, request: Json) -> AsyncIterator[Any]:
        with mapped_errors(writerai.APIError, phrases=self.OVERFLOW_MESSAGES):
            async with sdk_client(writerai, writerai.AsyncClient, self._client_args, "writerai") as client:
                yield await client.chat.chat(**request)

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        async with self._reply(request) as reply, chunks_of(reply) as chunks:
            yield chunks
