"""The chunks that `Model.stream` yields.

A response is `messageStart`; for each block an optional `contentBlockStart`, its deltas and a `contentBlockStop`;
then `messageStop` and `metadata`.
"""

from typing import Any

from typing_extensions import NotRequired, TypedDict

from .citations import CitationLocation
from .content import ContentBlockStart, ReasoningProviderData, Role
from .event_loop import Metrics, StopReason, Usage
from .guardrails import Trace


class MessageStartEvent(TypedDict):
    """Opens the response.

    Attributes:
        role: Who speaks, which for a model is "assistant".
    """

    role: Role


class ContentBlockStartEvent(TypedDict, total=False):
    """Opens a block.

    Attributes:
        contentBlockIndex: The block's position in the message, if the provider numbers them.
        start: The id and the name of a tool call. It is empty for other blocks.
    """

    contentBlockIndex: int | None
    start: ContentBlockStart


class ContentBlockDeltaText(TypedDict):
    """More text.

    Attributes:
        text: The next characters of the answer.
    """

    text: str


class ContentBlockDeltaToolUse(TypedDict):
    """More of a call's JSON arguments. Some providers name the call here and not at its start.

    Attributes:
        input: The next characters of the JSON. Only all pieces together can be parsed.
        toolUseId: The call's id, if its start gave none.
        name: The tool's name, if its start gave none.
    """

    input: str
    toolUseId: NotRequired[str]
    name: NotRequired[str]


class CitationSourceContentDelta(TypedDict, total=False):
    """A streamed quotation.

    Attributes:
        text: The quoted passage.
    """

    text: str


class CitationsDelta(TypedDict, total=False):
    """One citation for the open block.

    Attributes:
        title: The name under which the source is shown.
        source: Where the source is found, such as a URL.
        location: The place in the source, under a key that names the kind of place.
        sourceContent: The passages that are quoted.
    """

    title: str
    source: str
    location: CitationLocation
    sourceContent: list[CitationSourceContentDelta]


class ReasoningContentBlockDelta(TypedDict, total=False):
    """More reasoning, or more of its signature.

    Attributes:
        text: The next characters of the thinking.
        signature: The next characters of the provider's proof that its model wrote it.
        redactedContent: The next bytes of encrypted thinking.
        providerData: Who wrote the block, and what else they need to take it back.
    """

    text: str | None
    signature: str | None
    redactedContent: bytes | None
    providerData: ReasoningProviderData


class ContentBlockDelta(TypedDict, total=False):
    """An addition to the open block, under the key of its kind.

    Attributes:
        text: The next characters of the answer.
        toolUse: More of a tool call's arguments.
        reasoningContent: More of the model's thinking.
        citation: A source for the text that is being written.
    """

    text: str
    toolUse: ContentBlockDeltaToolUse
    reasoningContent: ReasoningContentBlockDelta
    citation: CitationsDelta


class ContentBlockDeltaEvent(TypedDict, total=False):
    """Extends a block.

    Attributes:
        contentBlockIndex: The block's position in the message, if the provider numbers them.
        delta: What to append to the open block.
    """

    contentBlockIndex: int | None
    delta: ContentBlockDelta


class ContentBlockStopEvent(TypedDict, total=False):
    """Closes a block.

    Attributes:
        contentBlockIndex: The block's position in the message, if the provider numbers them.
    """

    contentBlockIndex: int | None


class MessageStopEvent(TypedDict, total=False):
    """Closes the response.

    Attributes:
        stopReason: Why the model stopped, such as "end_turn", "tool_use" or "max_tokens".
        additionalModelResponseFields: Values that only this model gives, passed on as they came.
    """

    stopReason: StopReason
    additionalModelResponseFields: dict[str, Any] | list[Any] | int | float | str | bool | None


class MetadataEvent(TypedDict, total=False):
    """What the call cost.

    Attributes:
        usage: The tokens that were read and written.
        metrics: How long the call took.
        trace: What a Bedrock guardrail found.
    """

    usage: Usage
    metrics: Metrics
    trace: Trace | None


class ExceptionEvent(TypedDict):
    """A failure reported within the stream.

    Attributes:
        message: The service's own words for what went wrong.
    """

    message: str


class ModelStreamErrorEvent(ExceptionEvent):
    """A failure of the model behind the service.

    Attributes:
        originalMessage: What the model's host told the service.
        originalStatusCode: The HTTP status that it gave.
    """

    originalMessage: str
    originalStatusCode: int


class RedactContentEvent(TypedDict, total=False):
    """Texts that replace the user's last message, or this response, in the history.

    Attributes:
        redactUserContentMessage: Stands in for the input that a guardrail blocked.
        redactAssistantContentMessage: Stands in for the reply that a guardrail blocked.
    """

    redactUserContentMessage: str | None
    redactAssistantContentMessage: str | None


class StreamEvent(TypedDict, total=False):
    """One chunk, under the key of its kind.

    Attributes:
        messageStart: The first chunk of a reply.
        contentBlockStart: A block begins. A tool call needs this, and text can do without it.
        contentBlockDelta: More text, reasoning or arguments for the open block.
        contentBlockStop: The open block is complete.
        messageStop: The reply is complete, for the reason given.
        metadata: The usage and the timing, which come last.
        redactContent: A guardrail wants content replaced in the history.
        internalServerException: The service itself has failed.
        modelStreamErrorException: The model behind the service has failed in the middle of its reply.
        serviceUnavailableException: The service cannot take the request now.
        throttlingException: The caller has gone over a rate limit.
        validationException: The service has refused the request as malformed.
    """

    messageStart: MessageStartEvent
    contentBlockStart: ContentBlockStartEvent
    contentBlockDelta: ContentBlockDeltaEvent
    contentBlockStop: ContentBlockStopEvent
    messageStop: MessageStopEvent
    metadata: MetadataEvent
    redactContent: RedactContentEvent
    internalServerException: ExceptionEvent
    modelStreamErrorException: ModelStreamErrorEvent
    serviceUnavailableException: ExceptionEvent
    throttlingException: ExceptionEvent
    validationException: ExceptionEvent
