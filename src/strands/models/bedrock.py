"""Models on Amazon Bedrock, through the Converse API."""

import os
import threading
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import aclosing, closing
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import boto3
from botocore.config import Config as BotocoreConfig
from botocore.eventstream import EventStream
from botocore.exceptions import ClientError
from typing_extensions import Unpack

from .._base.bridge import run_in_thread
from ..storage._aws import new_session, refuse_beside_client
from ..types.content import ContentBlock, Messages, SystemContentBlock
from ..types.streaming import StreamEvent
from ..types.tools import ToolChoice, ToolSpec
from ._bedrock import config as settings
from ._bedrock import errors
from ._bedrock.caching import CachePoints
from ._bedrock.client import DEFAULT_READ_TIMEOUT as DEFAULT_READ_TIMEOUT
from ._bedrock.client import fit_out, guardrail_image_formats, knows_native_output, open_client
from ._bedrock.content import block_writer, write_messages
from ._bedrock.counting import TokenCounter
from ._bedrock.dialect import Dialect
from ._bedrock.guardrails import guard_latest_message
from ._bedrock.recovery import Attempt, Recovery
from ._bedrock.request import Request, base_request, constrained, mended, with_additional_args
from ._bedrock.response import (
    ended_by_content_filter,
    failing_if_unusable,
    tagged_as_claude,
    whole_response_chunks,
    with_redactions,
)
from ._bedrock.shortcuts import speed_up_deltas
from ._blocking.line import Line
from ._blocking.pump import Post, posted
from ._ignored import review_settings
from ._model_info import ModelInfo, with_known_limits
from ._output_demands import OutputDemands
from ._structured import ask_for_output
from .model import Model

if TYPE_CHECKING:
    from pydantic import BaseModel

T = TypeVar("T", bound="BaseModel")

DEFAULT_BEDROCK_MODEL_ID = "global.anthropic.claude-sonnet-4-6"
DEFAULT_BEDROCK_REGION = "us-west-2"
BEDROCK_CONTEXT_WINDOW_OVERFLOW_MESSAGES = errors.OVERFLOW_TEXTS

_Send = Callable[[Request], tuple[Any, bool]]


class BedrockModel(Model):
    """A model on Amazon Bedrock. It is what an `Agent` uses when it is given none, or only an id.

    Attributes:
        client: The boto3 `bedrock-runtime` client.

    Example:
        model = BedrockModel(model_id="global.anthropic.claude-sonnet-4-6", region_name="eu-west-1", temperature=0.2)
        agent = Agent(model=model)
    """

    BedrockConfig: TypeAlias = settings.BedrockConfig

    _provider_name = "bedrock"
    _supports_structured_output = True

    def __init__(
        self,
        *,
        boto_session: boto3.Session | None = None,
        boto_client_config: BotocoreConfig | None = None,
        region_name: str | None = None,
        endpoint_url: str | None = None,
        api_key: str | None = None,
        client: Any = None,
        **model_config: Unpack[settings.BedrockConfig],
    ) -> None:
        """Make the client. Nothing is sent yet.

        Args:
            boto_session: The session whose credentials and region to use. Left out, a new one finds them.
            boto_client_config: botocore's settings. The read timeout is 120 seconds unless this sets one.
            region_name: Left out, it is the session's region, else `AWS_REGION`, else us-west-2.
            endpoint_url: Another endpoint than the region's, such as a VPC endpoint.
            api_key: A Bedrock API key, which is then used in place of AWS credentials.
            client: A ready `bedrock-runtime` client, in place of the five arguments above. It is yours to close.
            **model_config: The settings that `BedrockConfig` lists.

        Raises:
            ValueError: Two arguments or settings contradict each other.
        """
        refuse_beside_client(
            client,
            boto_session=boto_session,
            boto_client_config=boto_client_config,
            region_name=region_name,
            endpoint_url=endpoint_url,
            api_key=api_key,
        )
        if boto_session and region_name:
            raise ValueError("Cannot specify both `region_name` and `boto_session`. Give the session that region.")
        self.config: settings.BedrockConfig = {
            "model_id": DEFAULT_BEDROCK_MODEL_ID,
            "include_tool_result_status": "auto",
        }
        self.update_config(**model_config)
        self._recovery = Recovery()
        self._demands = OutputDemands()
        self._counter = TokenCounter()

        if client is None:
            session = boto_session or new_session(boto3.Session)
            region = region_name or session.region_name or os.environ.get("AWS_REGION") or DEFAULT_BEDROCK_REGION
            client = open_client(session, region, endpoint_url, boto_client_config, api_key)
        self.client = fit_out(client)

    def update_config(self, **model_config: Unpack[settings.BedrockConfig]) -> None:  # type: ignore[override]
        """Change some settings. If the outcome is refused, none changes.

        Args:
            **model_config: The settings that `BedrockConfig` lists. An unknown name gives a warning.

        Raises:
            ValueError: The settings would contradict each other.
        """
        review_settings(model_config, self.BedrockConfig)
        settings.check_config({**self.config, **model_config})
        self.config.update(model_config)

    def get_config(self) -> settings.BedrockConfig:
        """Return the settings, with the limits that are known for the model where they set none."""
        return with_known_limits(self.config, "context_window_limit", "max_tokens")

    @property
    def model_info(self) -> ModelInfo:
        listed = super().model_info
        dialect = self._dialect
        corrections = dialect.corrections(listed, self._recovery.refuses_cache_points(dialect.model_id))
        return ModelInfo.merge(listed, corrections, self.config.get("model_info"))

    def format_request(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
        tool_choice: ToolChoice | None = None,
        dynamic_trailing_blocks: int = 0,
        **kwargs: Any,
    ) -> dict[str, Any]:
        """Give the arguments for boto3's `converse_stream` or `converse`. A subclass may override this.

        What Bedrock is known to refuse, such as two documents of one name, is mended after this step.

        Args:
            messages: The conversation. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt_content: The system prompt, as blocks of text and cache points.
            tool_choice: Whether the model must call a tool, and which.
            dynamic_trailing_blocks: How many blocks at the end of the last user message change with each call. The
                cache point goes ahead of them.
            **kwargs: For subclasses.

        Raises:
            TypeError: A block is of a kind that Bedrock does not have.
        """
        cache_points = CachePoints(self.config, self._dialect, self.model_info)
        system = cache_points.system(system_prompt_content or [])
        system_points = sum("cachePoint" in block for block in system)
        written = self._format_bedrock_messages(messages, dynamic_trailing_blocks, system_points)
        request = base_request(self.config, written, tool_specs, system, tool_choice)
        cache_points.finish(request)
        return with_additional_args(request, self.config.get("additional_args"))

    # Applications override the next two methods, often to choose what a guardrail checks.

    def _format_bedrock_messages(
        self, messages: Messages, dynamic_trailing_blocks: int = 0, system_cache_points: int = 0
    ) -> list[dict[str, Any]]:
        """Give the `messages` of a request, with their guardrail marks and cache points."""
        written = write_messages(messages, self._format_request_message_content)
        if self.config.get("guardrail_latest_message"):
            guard_latest_message(written, partial(guardrail_image_formats, self.client))
        if not self.config.get("cache_config"):
            return written
        # `format_request` has already warned about these settings.
        cache_points = CachePoints(self.config, self._dialect, self.model_info, warn=False)
        return cache_points.conversation(written, dynamic_trailing_blocks, system_cache_points)

    def _format_request_message_content(self, content: ContentBlock) -> dict[str, Any] | None:
        """Give one block of a message or of a tool result in Converse's form, or None to leave it out."""
        if "text" in content and content["text"] is not None:  # Most blocks are, and this runs for each in each turn.
            return {"text": content["text"]}
        writer = block_writer(self.config["model_id"], self.config.get("include_tool_result_status"))
        return writer.write(content, self._format_request_message_content)

    def convert_non_streaming_to_streaming(self, response: dict[str, Any], **kwargs: Any) -> Iterable[StreamEvent]:
        """Give the chunks that stand for the response of a `converse` call.

        Args:
            response: What boto3 returned, with the whole message under "output".
            **kwargs: Accepted for subclasses, and not used.
        """
        return cast("Iterable[StreamEvent]", whole_response_chunks(response))

    async def stream(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        *,
        tool_choice: ToolChoice | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
        cancel_signal: threading.Event | None = None,
        structured_output_model: "type[BaseModel] | None" = None,
        **kwargs: Any,
    ) -> AsyncGenerator[StreamEvent, None]:
        """Yield one response. Setting `cancel_signal`, or closing the stream, hangs up on Bedrock.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            tool_choice: Whether the model has to call a tool, and which.
            system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
            cancel_signal: Set when the caller no longer wants the answer.
            structured_output_model: A pydantic model that the reply has to fit.
            **kwargs: Of the other keywords of `Model.stream`, only `dynamic_trailing_blocks` is used.

        Raises:
            ModelThrottledException: Bedrock asks the caller to slow down.
            ContextWindowOverflowException: The request is too long for the model.
        """
        system = _system_blocks(system_prompt, system_prompt_content)
        trailing_blocks = kwargs.get("dynamic_trailing_blocks") or 0

        def work(line: Line, post: Post) -> None:
            self._stream(
                post,
                messages,
                tool_specs,
                system,
                tool_choice,
                trailing_blocks,
                line=line,
                structured_output_model=structured_output_model,
            )

        async with aclosing(posted(work, cancel_signal)) as chunks:
            async for chunk in chunks:
                yield chunk

    def _stream(
        self,
        callback: Post,
        messages: Messages,
        tool_specs: list[ToolSpec] | None,
        system: list[SystemContentBlock] | None,
        tool_choice: ToolChoice | None,
        dynamic_trailing_blocks: int,
        *,
        line: Line,
        structured_output_model: "type[BaseModel] | None",
    ) -> None:
        """Do all of one response's work on the stream's thread, and give each chunk to `callback`.

        New Relic appends its trace to `messages` in a wrapper on `stream`, and takes it off in a wrapper on this
        method. So `stream` must neither read nor copy that list.
        """
        trailing = {"dynamic_trailing_blocks": dynamic_trailing_blocks} if dynamic_trailing_blocks else {}
        history = list(messages)  # This thread may still be at work when a cancelled caller adds to its list.

        def request_for(choice: ToolChoice | None) -> Request:
            return self._mended(self.format_request(history, tool_specs, system, choice, **trailing))

        def ask(send: _Send) -> tuple[Any, bool]:
            if structured_output_model is None:
                return send(request_for(tool_choice))
            return self._ask_for_structure(send, request_for, tool_choice, structured_output_model)

        for chunk in self._chunks(ask, line):
            callback(chunk)

    async def structured_output(
        self, output_model: type[T], prompt: Messages, system_prompt: str | None = None, **kwargs: Any
    ) -> AsyncGenerator[dict[str, T | Any], None]:
        async with aclosing(ask_for_output(self, output_model, prompt, system_prompt, **kwargs)) as events:
            async for event in events:
                yield event

    async def count_tokens(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        system_prompt_content: list[SystemContentBlock] | None = None,
    ) -> int:
        """Ask Bedrock if `use_native_token_count` is set. Otherwise, or if that fails, estimate.

        Args:
            messages: The conversation so far. It is not changed.
            tool_specs: The tools that the model may call.
            system_prompt: The system prompt as text.
            system_prompt_content: The system prompt as blocks, with any cache points. It wins over `system_prompt`.
        """
        if self.config.get("use_native_token_count") and self.config["model_id"] not in self._counter.refused:
            system = _system_blocks(system_prompt, system_prompt_content)

            def build() -> Request:
                return self._mended(self.format_request(messages, tool_specs, system))

            count = await run_in_thread(self._counter.count, self.client, self.config["model_id"], build)
            if count is not None:
                return count
        return await super().count_tokens(messages, tool_specs, system_prompt, system_prompt_content)

    @property
    def _dialect(self) -> Dialect:
        # A subclass may keep its settings elsewhere, and give them only through `get_config`.
        return Dialect(self.config.get("model_id") or self.get_config()["model_id"])

    def _mended(self, request: Request) -> Request:
        return mended(request, self._dialect.rules(self.config.get("include_tool_result_status")))

    def _chunks(self, ask: Callable[[_Send], tuple[Any, bool]], line: Line) -> Iterator[Any]:
        """Make the call and read its response. This blocks, so it runs on the stream's thread."""
        dialect = self._dialect
        try:
            answer, streamed = ask(partial(self._send, dialect))
            source = answer["stream"] if streamed else self.convert_non_streaming_to_streaming(answer)
            speed_up_deltas(source)
            with closing(line.read(source)) as raw:
                chunks = with_redactions(ended_by_content_filter(raw), self.config, early=streamed)
                chunks = failing_if_unusable(chunks, must_stop=isinstance(source, EventStream))
                yield from tagged_as_claude(chunks, dialect.model_id) if dialect.claude else chunks
        except ClientError as error:
            if known := errors.agent_error(error):
                raise known from error
            errors.add_context(error, self.client.meta.region_name, dialect.model_id)
            raise

    def _send(self, dialect: Dialect, request: Request) -> tuple[Any, bool]:
        def call(attempt: Attempt) -> Any:
            return (self.client.converse_stream if attempt.streaming else self.client.converse)(**attempt.request)

        return self._recovery.send(call, Attempt(request, bool(self.config.get("streaming", True))), dialect)

    def _ask_for_structure(
        self,
        send: _Send,
        request_for: Callable[[ToolChoice | None], Request],
        tool_choice: ToolChoice | None,
        output_model: "type[BaseModel]",
    ) -> tuple[Any, bool]:
        """Try each way to get a structured answer, best first, until Bedrock takes one."""
        for demand in self._demands.each(self.config["model_id"], self.model_info, output_model, tool_choice):
            if demand.schema is None:
                request = request_for(tool_choice)
            elif knows_native_output(self.client):
                request = constrained(request_for(None), output_model.__name__, demand.schema)
            else:
                continue
            try:
                return send(request)
            except ClientError as error:
                is_invalid = errors.has_code(error, "ValidationException")
                if not (is_invalid and demand.note_refusal(errors.error_text(error))):
                    raise
        return send(request_for(None))


def _system_blocks(text: str | None, blocks: list[SystemContentBlock] | None) -> list[SystemContentBlock] | None:
    return [{"text": text}] if text and blocks is None else blocks
