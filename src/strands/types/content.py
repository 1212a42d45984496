"""Messages and the blocks that they are made of. The shapes follow Bedrock's Converse API."""

from dataclasses import dataclass
from typing import Any, Literal

from typing_extensions import NotRequired, TypedDict

from .._base.replay import unique_hex
from .citations import CitationsContentBlock, SearchResultBlock
from .event_loop import Metrics, Usage
from .media import AudioContent, DocumentContent, ImageContent, VideoContent
from .offload import OffloadedBlock
from .tools import ToolResult, ToolUse

Role = Literal["user", "assistant"]


class GuardContentText(TypedDict):
    """Text for a guardrail to assess, and the part that it plays in a grounding check.

    Attributes:
        text: The words to assess, which the model reads too.
        qualifiers: Whether they are the source of facts, the question, or content to be checked.
    """

    text: str
    qualifiers: NotRequired[list[Literal["grounding_source", "query", "guard_content"]]]


class GuardContent(TypedDict):
    """Content singled out for a guardrail.

    Attributes:
        text: The words to assess, with their qualifiers.
    """

    text: GuardContentText


class ReasoningTextBlock(TypedDict, total=False):
    """A model's thinking. A provider that signs it wants both fields back unchanged.

    Attributes:
        text: The thinking, or the provider's summary of it.
        signature: The provider's proof that its model wrote this text.
    """

    text: str
    signature: str | None


class ReasoningProviderData(TypedDict):
    """Which provider and model wrote a reasoning block, and what they need to read it again.

    Attributes:
        provider: The name of the provider that can read `data`.
        modelId: The model that did the reasoning.
        data: Opaque values that go back to that provider.
    """

    provider: str
    modelId: str
    data: dict[str, Any]


class ReasoningContentBlock(TypedDict, total=False):
    """Reasoning, either readable or encrypted by the provider.

    Attributes:
        reasoningText: The readable form, with any signature.
        redactedContent: The encrypted form, which only the provider can read.
        providerData: Who wrote the block, and what else they need to take it back.
    """

    reasoningText: ReasoningTextBlock
    redactedContent: bytes
    providerData: ReasoningProviderData


class CachePoint(TypedDict):
    """The end of a prefix that the provider may cache.

    Attributes:
        type: The kind of cache. Use "default".
        ttl: How long the prefix is to be kept, such as "5m" or "1h".
    """

    type: str
    ttl: NotRequired[str]


class SummaryBlock(TypedDict, total=False):
    """Stands in for earlier turns.

    Attributes:
        text: What those turns came to, in words that any model can read.
        provider: The provider that wrote it, if it came from a provider's own compaction.
        signature: An opaque value that only that provider can use.
    """

    text: str
    provider: str | None
    signature: str | None


class InjectedBlock(TypedDict):
    """Text that the program, and not the user, put into the conversation.

    Attributes:
        text: What the model reads.
        source: The name of the plugin or feature that added it.
    """

    text: str
    source: str


class ContentBlock(TypedDict, total=False):
    """One piece of a message. A block normally has a single key.

    Attributes:
        text: Plain words from the user or the model.
        toolUse: The model's request to run a tool. Only an assistant message may have one.
        toolResult: The outcome of such a request, in the user message that follows it.
        image: A picture, for a model that can see.
        audio: A recording, for a model that can hear.
        video: A clip, for a model that can watch one.
        document: A file to read, such as a PDF or a spreadsheet.
        searchResult: Retrieved passages that the model can cite.
        citationsContent: A stretch of the answer together with its sources.
        reasoningContent: The thinking that led to the reply.
        guardContent: Content that a Bedrock guardrail is to assess.
        cachePoint: Marks all that comes before it as a prefix that the provider may cache.
        injected: Text that a plugin has added.
        offloaded: The trace of content that was taken out to save room.
        summary: What stands in for earlier turns.
    """

    text: str
    toolUse: ToolUse
    toolResult: ToolResult
    image: ImageContent
    audio: AudioContent
    video: VideoContent
    document: DocumentContent
    searchResult: SearchResultBlock
    citationsContent: CitationsContentBlock
    reasoningContent: ReasoningContentBlock
    guardContent: GuardContent
    cachePoint: CachePoint
    injected: InjectedBlock
    offloaded: OffloadedBlock
    summary: SummaryBlock


class _TextBlockData(TypedDict):
    text: str


@dataclass
class TextBlock:
    """Text as an object, for APIs that tell inputs apart by class.

    Attributes:
        text: The words that `to_dict` puts into a content block.
    """

    text: str

    def to_dict(self) -> _TextBlockData:
        """Give the content block that holds this text."""
        return _TextBlockData(text=self.text)


class SystemContentBlock(TypedDict, total=False):
    """One piece of a system prompt.

    Attributes:
        text: Instructions. For a provider that takes one string, the texts are joined by line breaks.
        cachePoint: Marks all that comes before it as a prefix that the provider may cache.
    """

    text: str
    cachePoint: CachePoint


SystemPrompt = str | list[SystemContentBlock] | None


class DeltaContent(TypedDict, total=False):
    """More text, or more of a tool call's arguments.

    Attributes:
        text: The next characters of the answer.
        toolUse: Under "input", the next characters of the arguments' JSON.
    """

    text: str
    toolUse: dict[Literal["input"], str]


class ContentBlockStartToolUse(TypedDict):
    """What is known of a tool call before its arguments stream in.

    Attributes:
        toolUseId: The id that the call's result will have to carry.
        name: The tool that the model wants to run.
        reasoningSignature: A token that ties the call to the model's reasoning. The provider wants it back unchanged.
    """

    toolUseId: str
    name: str
    reasoningSignature: NotRequired[str]


class ContentBlockStart(TypedDict, total=False):
    """The head of a streamed block; empty unless the block is a tool call.

    Attributes:
        toolUse: The id and the name of the call that begins.
    """

    toolUse: ContentBlockStartToolUse | None


class ContentBlockDelta(TypedDict):
    """An addition to the block at an index.

    Attributes:
        contentBlockIndex: The block's position in the message, from 0.
        delta: What to append to that block.
    """

    contentBlockIndex: int
    delta: DeltaContent


class ContentBlockStop(TypedDict):
    """The end of the block at an index.

    Attributes:
        contentBlockIndex: The block's position in the message, from 0.
    """

    contentBlockIndex: int


class MessageMetadata(TypedDict, total=False):
    """Notes that are stored with a message and never sent to a model.

    Attributes:
        usage: The tokens of the model call that wrote the message.
        metrics: How long that call took.
        custom: Your own notes. The key "pinned" is taken: it keeps the message from being trimmed.
    """

    usage: Usage
    metrics: Metrics
    custom: dict[str, Any]


class Message(TypedDict):
    """One turn of the conversation.

    Attributes:
        role: Who speaks. Tool results count as the "user".
        content: The blocks, in order, such as `[{"text": "Hello"}]`.
        tracking_id: Identifies the message for good, wherever it moves in the history. The agent fills it in.
        metadata: Notes that are stored with the message, and never sent to a model.
    """

    role: Role
    content: list[ContentBlock]
    tracking_id: NotRequired[str]
    metadata: NotRequired[MessageMetadata]


Messages = list[Message]


def split_system_prompt(system_prompt: SystemPrompt) -> tuple[str | None, list[SystemContentBlock] | None]:
    """Give a system prompt in both forms that models take: plain text, and blocks.

    Args:
        system_prompt: Text, blocks, or None, which gives None twice.
    """
    if isinstance(system_prompt, list):
        lines = [block["text"] for block in system_prompt if "text" in block]
        return ("\n".join(lines) if lines else None), system_prompt
    return (system_prompt, [{"text": system_prompt}]) if isinstance(system_prompt, str) else (None, None)


def get_message_metadata(message: Message) -> MessageMetadata:
    """Return a message's metadata, or an empty dict that is not attached to it.

    Args:
        message: It is left as it is.
    """
    return message.get("metadata", {})


def _generate_tracking_id() -> str:
    """Make a version 4 UUID without the `uuid` module, which is slow both to import and to call."""
    digits = unique_hex()
    variant = "89ab"[int(digits[16], 16) & 3]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"


def _ensure_tracking_id(message: Message) -> str:
    tracking_id = message.get("tracking_id")
    if not tracking_id:
        tracking_id = message["tracking_id"] = _generate_tracking_id()
    return tracking_id
