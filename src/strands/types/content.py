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
    """Text for a guardrail to assess, and the part that it plays in a grounding check."""

    text: str
    qualifiers: NotRequired[list[Literal["grounding_source", "query", "guard_content"]]]


class GuardContent(TypedDict):
    """Content singled out for a guardrail."""

    text: GuardContentText


class ReasoningTextBlock(TypedDict, total=False):
    """A model's thinking. A provider that signs it wants both fields back unchanged."""

    text: str
    signature: str | None


class ReasoningProviderData(TypedDict):
    """Which provider and model wrote a reasoning block, and what they need to read it again."""

    provider: str
    modelId: str
    data: dict[str, Any]


class ReasoningContentBlock(TypedDict, total=False):
    """Reasoning, either readable or encrypted by the provider."""

    reasoningText: ReasoningTextBlock
    redactedContent: bytes
    providerData: ReasoningProviderData


class CachePoint(TypedDict):
    """The end of a prefix that the provider may cache. `ttl` is a duration such as "5m"."""

    type: str
    ttl: NotRequired[str]


class SummaryBlock(TypedDict, total=False):
    """Stands in for earlier turns. Only the `provider` that wrote it can use its `signature`."""

    text: str
    provider: str | None
    signature: str | None


class InjectedBlock(TypedDict):
    """Text that `source`, and not the user, put into the conversation."""

    text: str
    source: str


class ContentBlock(TypedDict, total=False):
    """One piece of a message. A block normally has a single key."""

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
    """Text as an object, for APIs that tell inputs apart by class."""

    text: str

    def to_dict(self) -> _TextBlockData:
        return _TextBlockData(text=self.text)


class SystemContentBlock(TypedDict, total=False):
    """One piece of a system prompt."""

    text: str
    cachePoint: CachePoint


SystemPrompt = str | list[SystemContentBlock] | None


class DeltaContent(TypedDict, total=False):
    """More text, or more of a tool call's arguments."""

    text: str
    toolUse: dict[Literal["input"], str]


class ContentBlockStartToolUse(TypedDict):
    """What is known of a tool call before its arguments stream in."""

    toolUseId: str
    name: str
    reasoningSignature: NotRequired[str]


class ContentBlockStart(TypedDict, total=False):
    """The head of a streamed block; empty unless the block is a tool call."""

    toolUse: ContentBlockStartToolUse | None


class ContentBlockDelta(TypedDict):
    """An addition to the block at an index."""

    contentBlockIndex: int
    delta: DeltaContent


class ContentBlockStop(TypedDict):
    """The end of the block at an index."""

    contentBlockIndex: int


class MessageMetadata(TypedDict, total=False):
    """Notes that are stored with a message and never sent to a model."""

    usage: Usage
    metrics: Metrics
    custom: dict[str, Any]


class Message(TypedDict):
    """One turn. `tracking_id` identifies it for good, wherever it moves in the history."""

    role: Role
    content: list[ContentBlock]
    tracking_id: NotRequired[str]
    metadata: NotRequired[MessageMetadata]


Messages = list[Message]


def split_system_prompt(system_prompt: SystemPrompt) -> tuple[str | None, list[SystemContentBlock] | None]:
    """Give a system prompt in both forms that models take: plain text, and blocks."""
    if isinstance(system_prompt, list):
        lines = [block["text"] for block in system_prompt if "text" in block]
        return ("\n".join(lines) if lines else None), system_prompt
    return (system_prompt, [{"text": system_prompt}]) if isinstance(system_prompt, str) else (None, None)


def get_message_metadata(message: Message) -> MessageMetadata:
    """Return a message's metadata, or an empty dict that is not attached to it."""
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
