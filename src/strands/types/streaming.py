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
    """Opens the response."""

    role: Role


class ContentBlockStartEvent(TypedDict, total=False):
    """Opens a block."""

    contentBlockIndex: int | None
    start: ContentBlockStart


class ContentBlockDeltaText(TypedDict):
    """More text."""

    text: str


class ContentBlockDeltaToolUse(TypedDict):
    """More of a call's JSON arguments. Some providers name the call here and not at its start."""

    input: str
    toolUseId: NotRequired[str]
    name: NotRequired[str]


class CitationSourceContentDelta(TypedDict, total=False):
    """A streamed quotation."""

    text: str


class CitationsDelta(TypedDict, total=False):
    """One citation for the open block."""

    title: str
    source: str
    location: CitationLocation
    sourceContent: list[CitationSourceContentDelta]


class ReasoningContentBlockDelta(TypedDict, total=False):
    """More reasoning, or more of its signature."""

    text: str | None
    signature: str | None
    redactedContent: bytes | None
    providerData: ReasoningProviderData


class ContentBlockDelta(TypedDict, total=False):
    """An addition to the open block, under the key of its kind."""

    text: str
    toolUse: ContentBlockDeltaToolUse
    reasoningContent: ReasoningContentBlockDelta
    citation: CitationsDelta


class ContentBlockDeltaEvent(TypedDict, total=False):
    """Extends a block."""

    contentBlockIndex: int | None
    delta: ContentBlockDelta


class ContentBlockStopEvent(TypedDict, total=False):
    """Closes a block."""

    contentBlockIndex: int | None


class MessageStopEvent(TypedDict, total=False):
    """Closes the response."""

    stopReason: StopReason
    additionalModelResponseFields: dict[str, Any] | list[Any] | int | float | str | bool | None


class MetadataEvent(TypedDict, total=False):
    """What the call cost."""

    usage: Usage
    metrics: Metrics
    trace: Trace | None


class ExceptionEvent(TypedDict):
    """A failure reported within the stream."""

    message: str


class ModelStreamErrorEvent(ExceptionEvent):
    """A failure of the model behind the service."""

    originalMessage: str
    originalStatusCode: int


class RedactContentEvent(TypedDict, total=False):
    """Texts that replace the user's last message, or this response, in the history."""

    redactUserContentMessage: str | None
    redactAssistantContentMessage: str | None


class StreamEvent(TypedDict, total=False):
    """One chunk, under the key of its kind."""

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
