"""A llama.cpp server, with its own sampling settings and grammars."""

import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import httpx
from typing_extensions import Unpack

from ..types.content import Messages
from ..types.exceptions import ModelThrottledException
from ..types.tools import ToolSpec
from ._chat.base import Chunks, CountingModel, Reader
from ._chat.content import Block, Converters, Json, encoded, file_part, image_part
from ._chat.errors import mapped_errors, raise_if_known
from ._chat.frames import Frames
from ._chat.output import T, parse
from ._chat.refusals import chat_remedies
from ._chat.request import chat_messages, function_tools, parts_dialect, system_message
from ._chat.steps import Step, field, text_field
from ._chat.translator import Habits, Translator
from ._ignored import warn_of_ignored
from ._output_schema import prompt_asking_for
from .model import BaseModelConfig, CacheConfig

_OVERFLOW_PHRASES = ("context", "kv cache")


def _audio_part(audio: Block) -> Json:
    return {"type": "input_audio", "input_audio": {"format": audio.get("format", "wav"), "data": encoded(audio)}}


_CONVERTERS: Converters = {"image": image_part, "document": file_part, "audio": _audio_part}
_DIALECT = parts_dialect("llama.cpp", _CONVERTERS, pack=lambda role, parts: parts)


class LlamaCppModel(CountingModel):
    """A model served by `llama-server`.

    Example:
        model = LlamaCppModel(base_url="http://localhost:8080", params={"min_p": 0.05})
        agent = Agent(model=model)
    """

    class LlamaCppConfig(BaseModelConfig, total=False):
        """Settings of a llama.cpp model.

        Attributes:
            model_id: The name of the model, for a server that has several. Defaults to "default".
            params: Further fields of every request: OpenAI's, and the server's own such as `min_p` or `grammar`.
            use_native_token_count: Has `count_tokens` ask the server, and not estimate.
            cache_config: Turns on the server's `cache_prompt`. Its fields have no effect.
        """

        model_id: str
        params: dict[str, Any] | None
        use_native_token_count: bool
        cache_config: CacheConfig | None

    _config_class = LlamaCppConfig
    _provider_name = "llamacpp"
    _remedies_for = staticmethod(chat_remedies)

    def __init__(
        self,
        base_url: str = "http://localhost:8080",
        timeout: float | tuple[float, float] | None = None,
        **model_config: Unpack[LlamaCppConfig],
    ) -> None:
        """Set up the model.

        Args:
            base_url: The address of the server, without `/v1`.
            timeout: Seconds to wait, 30 by default, or a pair for connecting and for reading.
            **model_config: The settings in `LlamaCppConfig`.
        """
        super().__init__({"model_id": "default", **model_config})
        self.base_url = base_url.rstrip("/")
        # A kept connection would belong to an event loop that ends with the sync call.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self.client = httpx.AsyncClient(base_url=self.base_url, timeout=httpx.Timeout(timeout or 30.0), limits=limits)  # type: ignore[arg-type]

    async def structured_output(
        self, output_model: type[T], prompt: Messages, system_prompt: str | None = None, **kwargs: Any
    ) -> AsyncGenerator[dict[str, T | Any], None]:
        """The server holds the reply to the schema but does not show it to the model, so the prompt does.

        Args:
            output_model: The pydantic model that the reply has to fit.
            prompt: The conversation to answer.
            system_prompt: The system prompt as text.
            **kwargs: Passed on to `stream`.
        """
        schema = output_model.model_json_schema()
        pieces = []
        kwargs["extra_params"] = {"json_schema": schema, "cache_prompt": True}
        events = self.stream(prompt, system_prompt=prompt_asking_for(system_prompt, schema), **kwargs)
        async with aclosing(events):
            async for event in events:
                pieces.append(text_field(event, "contentBlockDelta", "delta", "text"))
                yield dict(event)
        yield {"output": parse(output_model, "".join(pieces))}

    def _reader(self, options: Json) -> Reader:
        return _TimedTranslator()

    def _request(
        self, messages: Messages, tool_specs: list[ToolSpec] | None, system_prompt: str | None, options: Json
    ) -> Json:
        warn_of_ignored(type(self).__name__, tool_choice=options.get("tool_choice"))
        warn_of_ignored("llama.cpp", cache_config=self.config.get("cache_config"))
        return {
            **({"cache_prompt": True} if self.config.get("cache_config") else {}),
            **(self.config.get("params") or {}),
            **options.get("extra_params", {}),
            "model": self._model_id,
            "messages": chat_messages(messages, _DIALECT, system_message(system_prompt)),
            "tools": function_tools(tool_specs),
            "stream": True,
            "stream_options": {"include_usage": True},
        }

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        async with self.client.stream("POST", "/v1/chat/completions", json=request) as response:
            if not response.is_success:
                await response.aread()
                _raise_for(response)
            with mapped_errors():
                yield _chunks(response)

    async def _count(self, request: Json) -> int:
        conversation = {name: request[name] for name in ("messages", "tools") if request[name]}
        tokens = (await self._post("/tokenize", conversation)).get("tokens")
        if not tokens:  # llama-server itself tokenizes only text, and answers a conversation with an empty list.
            prompt = (await self._post("/apply-template", conversation))["prompt"]
            tokens = (await self._post("/tokenize", {"content": prompt, "add_special": True}))["tokens"]
        return len(tokens)

    async def _post(self, path: str, body: Json) -> Any:
        response = await self.client.post(path, json=body)
        response.raise_for_status()
        return response.json()


class _TimedTranslator(Translator):
    def __init__(self) -> None:
        super().__init__(Habits(opens_with_text=True, requires_reply=True))
        self._began = time.perf_counter()

    def finish(self) -> list[Step]:
        steps = super().finish()
        steps[-1]["latency_ms"] = int((time.perf_counter() - self._began) * 1000)
        return steps


async def _chunks(response: httpx.Response) -> AsyncIterator[Any]:
    frames = Frames()
    async for data in response.aiter_bytes():
        for chunk in frames.feed(data):
            yield chunk
        if frames.ended:
            return
    frames.finish()


def _raise_for(response: httpx.Response) -> None:
    try:
        reason = str(field(response.json(), "error", "message") or response.text)
    except ValueError:
        reason = response.text
    status = response.status_code
    error = httpx.HTTPStatusError(f"llama.cpp answered {status}: {reason}", request=response.request, response=response)
    if status == 503:  # It is loading the model, or has no free slot.
        raise ModelThrottledException(str(error)) from error
    raise_if_known(error, str(error), status, _OVERFLOW_PHRASES if status == 400 else ())
    raise error
