"""An Amazon SageMaker AI endpoint whose container speaks Chat Completions."""

import dataclasses
import json
import os
import weakref
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import Any, Literal

import boto3
from botocore.config import Config as BotocoreConfig
from botocore.exceptions import ClientError
from typing_extensions import TypedDict

from .._base.bridge import run_in_thread
from .._base.product import user_agent_extra
from ..storage._aws import new_session, reconnect_after_fork
from ..types.content import Messages
from ..types.exceptions import ModelThrottledException
from ..types.tools import ToolChoice, ToolResult, ToolSpec
from ._blocking.line import Line, make_droppable
from ._blocking.pump import pumped
from ._chat.base import ChoicelessModel, Chunks
from ._chat.content import Json, file_part, image_part, thinking_part, video_part
from ._chat.errors import mapped_errors, raise_if_known
from ._chat.format import OpenAIFormatModel
from ._chat.frames import Frames
from ._chat.output import T, from_text
from ._chat.request import function_tools, text_result
from ._chat.steps import field
from ._chat.translator import Habits, as_chunk
from ._ignored import review_settings, warn_of_ignored
from .model import BaseModelConfig, CacheConfig

_TARGETS = {
    "inference_component_name": "InferenceComponentName",
    "target_model": "TargetModel",
    "target_variant": "TargetVariant",
}


@dataclasses.dataclass
class UsageMetadata:
    """A container's token counts, for subclasses that read replies themselves.

    Attributes:
        total_tokens: The prompt and the reply together.
        completion_tokens: What the model wrote.
        prompt_tokens: What the model read.
        prompt_tokens_details: The container's breakdown of the prompt, as it came.
    """

    total_tokens: int
    completion_tokens: int
    prompt_tokens: int
    prompt_tokens_details: int | None = 0

    @classmethod
    def from_usage(cls, usage: dict[str, Any]) -> "UsageMetadata":
        """Take the known counts, and drop the rest.

        Args:
            usage: The "usage" object of a reply.
        """
        return cls(**{name: usage[name] for name in cls.__dataclass_fields__ if name in usage})


@dataclasses.dataclass
class FunctionCall:
    """The `function` of a `ToolCall`.

    Args:
        **ignored: Any other fields that the container sent, which are dropped.

    Attributes:
        name: The tool that the model wants to run.
        arguments: Its input, normally as JSON text.
    """

    name: str | dict[Any, Any]
    arguments: str | dict[Any, Any]

    def __init__(self, *, name: Any = "", arguments: Any = "", **ignored: Any) -> None:
        self.name = name
        self.arguments = arguments


@dataclasses.dataclass
class ToolCall:
    """A container's tool call, for subclasses that read replies themselves.

    Args:
        **ignored: Any other fields that the container sent, which are dropped.

    Attributes:
        id: Pairs the call with its result.
        type: Always "function", whatever the container sent.
        function: The tool's name and its arguments.
    """

    id: str
    type: Literal["function"]
    function: FunctionCall

    def __init__(self, *, id: Any = "", function: dict[str, Any] | None = None, **ignored: Any) -> None:
        self.id = str(id)
        self.type = "function"
        self.function = FunctionCall(**function or {})


class SageMakerAIModel(OpenAIFormatModel, ChoicelessModel):
    """A model on a SageMaker endpoint. `get_config` and `update_config` concern the endpoint's settings.

    Example:
        model = SageMakerAIModel({"endpoint_name": "chat", "region_name": "eu-west-1"}, {"max_tokens": 1024})
        agent = Agent(model=model)
    """

    class SageMakerAIPayloadSchema(TypedDict, total=False):
        """Fields of the request's body.

        Attributes:
            max_tokens: The most that the model may write.
            stream: False waits for the whole reply. The default is True.
            temperature: How much chance goes into each token.
            top_p: Only the likeliest tokens, up to this total probability, are drawn from.
            top_k: Only so many of the likeliest tokens are drawn from.
            stop: Texts that end the answer.
            tool_results_as_user_messages: For chat templates that know no tool role.
            additional_args: Further fields of the body.
        """

        max_tokens: int
        stream: bool
        temperature: float | None
        top_p: float | None
        top_k: int | None
        stop: list[str] | None
        tool_results_as_user_messages: bool | None
        additional_args: dict[str, Any] | None

    class SageMakerAIEndpointConfig(BaseModelConfig, total=False):
        """Where requests go.

        Attributes:
            endpoint_name: The SageMaker endpoint.
            region_name: Left out, it is `AWS_REGION`, else us-west-2. A `boto_session` brings its own.
            inference_component_name: The component to call, on an endpoint that has several.
            target_model: The model to call, on a multi-model endpoint.
            target_variant: The production variant to call.
            cache_config: Has no effect here, and gives a warning.
            additional_args: Further keywords for boto3's call.
        """

        endpoint_name: str
        region_name: str
        inference_component_name: str | None
        target_model: str | None
        target_variant: str | None
        cache_config: CacheConfig | None
        additional_args: dict[str, Any] | None

    _config_class = SageMakerAIEndpointConfig
    _provider_name = "sagemaker"
    _label = "SageMaker"
    _habits = Habits(usage_before_stop=True)
    _converters = {"image": image_part, "document": file_part, "video": video_part, "reasoningContent": thinking_part}

    def __init__(
        self,
        endpoint_config: SageMakerAIEndpointConfig,
        payload_config: SageMakerAIPayloadSchema,
        boto_session: "boto3.Session | None" = None,
        boto_client_config: "BotocoreConfig | None" = None,
    ) -> None:
        """Make the client. Nothing is sent yet.

        Args:
            endpoint_config: Where requests go.
            payload_config: Fields of each request's body.
            boto_session: The session whose credentials and region to use. Left out, a new one finds them.
            boto_client_config: botocore's settings, such as timeouts and retries.
        """
        super().__init__(endpoint_config)
        review_settings(payload_config, self.SageMakerAIPayloadSchema)
        self.payload_config: dict[str, Any] = {"stream": True, "tool_results_as_user_messages": False, **payload_config}

        region = self.config.get("region_name") or os.environ.get("AWS_REGION") or "us-west-2"
        own = boto_client_config or BotocoreConfig()
        config = own.merge(BotocoreConfig(user_agent_extra=user_agent_extra(own)))
        session = boto_session or new_session(boto3.Session, region_name=region)
        self.client = session.client(service_name="sagemaker-runtime", config=config)
        make_droppable(self.client)
        reconnect_after_fork(self.client)
        weakref.finalize(self, self.client.close)

    @property
    def endpoint_config(self) -> dict[str, Any]:
        return self.config

    @endpoint_config.setter
    def endpoint_config(self, config: dict[str, Any]) -> None:
        self.config = config

    @classmethod
    def format_request_tool_message(cls, tool_result: ToolResult, **kwargs: Any) -> Json:
        return text_result(cls._label, " ")(tool_result)

    def format_request(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        tool_choice: ToolChoice | None = None,
        **kwargs: Any,
    ) -> Json:
        """Give the keywords for boto3's `invoke_endpoint`.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            tool_choice: Accepted, and not sent.
            **kwargs: Accepted for subclasses, and not used.

        Raises:
            KeyError: The settings have no `endpoint_name`.
        """
        warn_of_ignored(self._label, cache_config=self.config.get("cache_config"))
        if "endpoint_name" not in self.config:
            raise KeyError("SageMakerAIModel has no endpoint_name. Put one in endpoint_config.")
        return {
            "EndpointName": self.config["endpoint_name"],
            "ContentType": "application/json",
            "Accept": "application/json",
            "Body": json.dumps(self._payload(self.format_request_messages(messages, system_prompt), tool_specs)),
            **{keyword: self.config[name] for name, keyword in _TARGETS.items() if self.config.get(name)},
            **(self.config.get("additional_args") or {}),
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

        Raises:
            ValueError: The container refused the request, or its reply does not fit.
        """
        request = self.format_request(prompt, system_prompt=system_prompt)
        schema = {"name": output_model.__name__, "schema": output_model.model_json_schema(), "strict": True}
        body = json.loads(request["Body"])
        body.update(stream=False, response_format={"type": "json_schema", "json_schema": schema})
        body.pop("stream_options", None)
        try:
            with _mapped_errors():
                reply = await run_in_thread(self._invoke, request | {"Body": json.dumps(body)})
        except self.client.exceptions.ModelError as error:
            raise ValueError(f"SageMaker structured output error: {error}") from error
        yield {"output": from_text(output_model, reply)}

    def _payload(self, messages: list[Json], tool_specs: list[ToolSpec] | None) -> Json:
        settings = dict(self.payload_config)
        further = settings.pop("additional_args", None) or {}
        if settings.pop("tool_results_as_user_messages", False):
            messages = [_as_user(message) if message["role"] == "tool" else message for message in messages]
        payload = {
            "messages": messages,
            "tools": function_tools(tool_specs),
            "tool_choice": "auto",
            **settings,
            **further,
        }
        if not payload["tools"]:
            del payload["tools"], payload["tool_choice"]
        return payload

    @asynccontextmanager
    async def _exchange(self, request: Json) -> AsyncIterator[Chunks]:
        with _mapped_errors():
            async with aclosing(pumped(lambda line: self._read(request, line), None)) as chunks:
                yield chunks

    def _read(self, request: Json, line: Line) -> Iterator[Any]:
        if not self.payload_config.get("stream", True):
            yield as_chunk(self._invoke(request))
            return
        frames = Frames()
        for event in line.read(self.client.invoke_endpoint_with_response_stream(**request)["Body"]):
            yield from frames.feed(field(event, "PayloadPart", "Bytes") or b"")
        frames.finish()

    def _invoke(self, request: Json) -> Any:
        return json.loads(self.client.invoke_endpoint(**request)["Body"].read())


def _as_user(result: Json) -> Json:
    return {"role": "user", "content": f"Result of tool call {result['tool_call_id']}: {result['content']}"}


@contextmanager
def _mapped_errors() -> Iterator[None]:
    """SageMaker answers 424 for whatever the container refused, and passes on its status and its words."""
    try:
        with mapped_errors():
            yield
    except ClientError as error:
        if field(error.response, "Error", "Code") == "ThrottlingException":
            raise ModelThrottledException(str(error)) from error
        raise_if_known(error, str(error), error.response.get("OriginalStatusCode"))
        raise
