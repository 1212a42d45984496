"""What a BidiAgent streams. Each event is a dict with a `type`, and shows its other keys as attributes.

Text, reasoning, transcripts and audio come as a start, deltas and a stop that share a `content_id`. After the
stop of any but audio, the agent adds a block event with the whole of it.
"""

from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from typing_extensions import TypedDict

from ...types.events import TypedEvent
from ...types.tools import ToolUse

if TYPE_CHECKING:
    from ..models.model import ConnectionTimeoutError

T = TypeVar("T")

AudioChannel = Literal[1, 2]
AudioFormat = Literal["pcm", "wav", "opus", "mp3"]
Role = Literal["user", "assistant"]
RestartReason = Literal["timeout", "scheduled"]


class _Key(Generic[T]):
    """An attribute that reads the key of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, event: Any, owner: type | None = None) -> T:
        return self if event is None else event[self._name]  # type: ignore[return-value]


def _speaker(role: str) -> Role:
    return "assistant" if role.strip().lower() == "assistant" else "user"


class BidiConnectionStartEvent(TypedEvent):
    """The model can be spoken to, for the first time or after a restart.

    Attributes:
        connection_id: Names the connection.
        model: The id of the model.
    """

    connection_id = _Key[str]()
    model = _Key[str]()

    def __init__(self, connection_id: str, model: str) -> None:
        self.update(type="bidi_connection_start", connection_id=connection_id, model=model)


class BidiConnectionWarningEvent(TypedEvent):
    """A scheduled restart is near.

    Attributes:
        time_left_s: Seconds until the restart.
    """

    time_left_s = _Key[float]()

    def __init__(self, time_left_s: float) -> None:
        self.update(type="bidi_connection_warning", time_left_s=time_left_s)


class BidiConnectionRestartEvent(TypedEvent):
    """The connection is being replaced.

    Attributes:
        reason: "timeout" if the provider ended the connection, or "scheduled".
        timeout_error: What the model raised, if the reason is a timeout.
        turn_interrupted: Whether a response was cut short.
    """

    reason = _Key[RestartReason]()
    timeout_error = _Key["ConnectionTimeoutError | None"]()
    turn_interrupted = _Key[bool]()

    def __init__(
        self,
        reason: RestartReason,
        timeout_error: "ConnectionTimeoutError | None" = None,
        turn_interrupted: bool = False,
    ) -> None:
        self.update(
            type="bidi_connection_restart",
            reason=reason,
            timeout_error=timeout_error,
            turn_interrupted=turn_interrupted,
        )


class BidiConnectionStopEvent(TypedEvent):
    """The last event of a cancelled conversation.

    Attributes:
        connection_id: Names the connection.
        reason: Always "user_request".
    """

    connection_id = _Key[str]()
    reason = _Key[Literal["user_request"]]()

    def __init__(self, connection_id: str, reason: Literal["user_request"]) -> None:
        self.update(type="bidi_connection_stop", connection_id=connection_id, reason=reason)


class BidiResponseStartEvent(TypedEvent):
    """The model takes its turn.

    Attributes:
        response_id: The same for the start and the stop of one response.
    """

    response_id = _Key[str]()

    def __init__(self, response_id: str) -> None:
        self.update(type="bidi_response_start", response_id=response_id)


class BidiResponseStopEvent(TypedEvent):
    """The model's turn is over, finished or not.

    Attributes:
        response_id: The same for the start and the stop of one response.
    """

    response_id = _Key[str]()

    def __init__(self, response_id: str) -> None:
        self.update(type="bidi_response_stop", response_id=response_id)


class BidiBargeInEvent(TypedEvent):
    """The user spoke over the model: drop any audio that has not been played."""

    def __init__(self) -> None:
        self.update(type="bidi_barge_in")


class BidiAudioStartEvent(TypedEvent):
    """The model begins to speak.

    Attributes:
        content_id: The same for all events of one stream.
    """

    content_id = _Key[str]()

    def __init__(self, content_id: str) -> None:
        self.update(type="bidi_audio_start", content_id=content_id)


class BidiAudioDeltaEvent(TypedEvent):
    """A piece of speech, in base64.

    Attributes:
        audio: The samples, in base64.
        format: The codec. "pcm" means signed 16-bit samples with no header.
        sample_rate: Samples per second.
        channels: 1 for mono, or 2 for stereo.
        content_id: The same for all events of one stream.
    """

    audio = _Key[str]()
    format = _Key[AudioFormat]()
    sample_rate = _Key[int]()
    channels = _Key[AudioChannel]()
    content_id = _Key[str]()

    def __init__(
        self, audio: str, format: AudioFormat, sample_rate: int, channels: AudioChannel, content_id: str
    ) -> None:
        self.update(
            type="bidi_audio_delta",
            audio=audio,
            format=format,
            sample_rate=sample_rate,
            channels=channels,
            content_id=content_id,
        )


class BidiAudioStopEvent(TypedEvent):
    """No more of this speech will come.

    Attributes:
        content_id: The same for all events of one stream.
    """

    content_id = _Key[str]()

    def __init__(self, content_id: str) -> None:
        self.update(type="bidi_audio_stop", content_id=content_id)


class BidiTextStartEvent(TypedEvent):
    """The start of a written reply.

    Attributes:
        content_id: The same for all events of one stream.
    """

    content_id = _Key[str]()

    def __init__(self, content_id: str) -> None:
        self.update(type="bidi_text_start", content_id=content_id)


class BidiTextDeltaEvent(TypedEvent):
    """More of a written reply.

    Attributes:
        delta: The words that follow those so far.
        content_id: The same for all events of one stream.
    """

    delta = _Key[str]()
    content_id = _Key[str]()

    def __init__(self, delta: str, content_id: str) -> None:
        self.update(type="bidi_text_delta", delta=delta, content_id=content_id)


class BidiTextStopEvent(TypedEvent):
    """The end of a written reply.

    Attributes:
        content_id: The same for all events of one stream.
    """

    content_id = _Key[str]()

    def __init__(self, content_id: str) -> None:
        self.update(type="bidi_text_stop", content_id=content_id)


class BidiTextBlockEvent(TypedEvent):
    """All of a written reply.

    Attributes:
        text: All the deltas, joined.
        content_id: The same for all events of one stream.
    """

    text = _Key[str]()
    content_id = _Key[str]()

    def __init__(self, text: str, content_id: str) -> None:
        self.update(type="bidi_text_block", text=text, content_id=content_id)


class BidiReasoningStartEvent(TypedEvent):
    """The start of the model's reasoning.

    Attributes:
        content_id: The same for all events of one stream.
    """

    content_id = _Key[str]()

    def __init__(self, content_id: str) -> None:
        self.update(type="bidi_reasoning_start", content_id=content_id)


class BidiReasoningDeltaEvent(TypedEvent):
    """More of the model's reasoning.

    Attributes:
        delta: The words that follow those so far.
        content_id: The same for all events of one stream.
    """

    delta = _Key[str]()
    content_id = _Key[str]()

    def __init__(self, delta: str, content_id: str) -> None:
        self.update(type="bidi_reasoning_delta", delta=delta, content_id=content_id)


class BidiReasoningStopEvent(TypedEvent):
    """The end of the model's reasoning.

    Attributes:
        content_id: The same for all events of one stream.
    """

    content_id = _Key[str]()

    def __init__(self, content_id: str) -> None:
        self.update(type="bidi_reasoning_stop", content_id=content_id)


class BidiReasoningBlockEvent(TypedEvent):
    """All of the model's reasoning.

    Attributes:
        text: All the deltas, joined.
        content_id: The same for all events of one stream.
    """

    text = _Key[str]()
    content_id = _Key[str]()

    def __init__(self, text: str, content_id: str) -> None:
        self.update(type="bidi_reasoning_block", text=text, content_id=content_id)


class BidiTranscriptStartEvent(TypedEvent):
    """The start of what `role` said aloud.

    Attributes:
        role: Who spoke: "user" or "assistant".
        content_id: The same for all events of one stream.
    """

    role = _Key[Role]()
    content_id = _Key[str]()

    def __init__(self, role: Role, content_id: str) -> None:
        self.update(type="bidi_transcript_start", role=_speaker(role), content_id=content_id)


class BidiTranscriptDeltaEvent(TypedEvent):
    """More of what `role` said aloud.

    Attributes:
        delta: The words that follow those so far.
        role: Who spoke: "user" or "assistant".
        content_id: The same for all events of one stream.
    """

    delta = _Key[str]()
    role = _Key[Role]()
    content_id = _Key[str]()

    def __init__(self, delta: str, role: Role, content_id: str) -> None:
        self.update(type="bidi_transcript_delta", delta=delta, role=_speaker(role), content_id=content_id)


class BidiTranscriptStopEvent(TypedEvent):
    """The end of what `role` said aloud.

    Attributes:
        role: Who spoke: "user" or "assistant".
        content_id: The same for all events of one stream.
    """

    role = _Key[Role]()
    content_id = _Key[str]()

    def __init__(self, role: Role, content_id: str) -> None:
        self.update(type="bidi_transcript_stop", role=_speaker(role), content_id=content_id)


class BidiTranscriptBlockEvent(TypedEvent):
    """All of what `role` said aloud.

    Attributes:
        transcript: All the deltas, joined.
        role: Who spoke: "user" or "assistant".
        content_id: The same for all events of one stream.
    """

    transcript = _Key[str]()
    role = _Key[Role]()
    content_id = _Key[str]()

    def __init__(self, transcript: str, role: Role, content_id: str) -> None:
        self.update(type="bidi_transcript_block", transcript=transcript, role=_speaker(role), content_id=content_id)


class BidiToolUseBlocksEvent(TypedEvent):
    """Tool calls that run together, and whose results go back together.

    Attributes:
        tool_uses: The id, name and input of each call.
    """

    tool_uses = _Key[list[ToolUse]]()

    def __init__(self, tool_uses: list[ToolUse]) -> None:
        self.update(type="bidi_tool_use_blocks", tool_uses=tool_uses)


class TokenDetails(TypedDict, total=False):
    """Tokens by kind, as far as the provider tells. `cache_read` overlaps the others.

    Attributes:
        text: Tokens of text.
        audio: Tokens of speech.
        image: Tokens of images.
        video: Tokens of video.
        reasoning: Tokens that the model thought with.
        cache_read: Tokens that came from the cache.
    """

    text: int
    audio: int
    image: int
    video: int
    reasoning: int
    cache_read: int


class BidiUsageEvent(TypedEvent):
    """What one response cost.

    Attributes:
        input_tokens: Tokens that the model read.
        output_tokens: Tokens that the model made.
        total_tokens: The provider's total.
        input_token_details: The input tokens by kind.
        output_token_details: The output tokens by kind.
    """

    input_tokens = _Key[int]()
    output_tokens = _Key[int]()
    total_tokens = _Key[int]()

    def __init__(
        self,
        input_tokens: int,
        output_tokens: int,
        total_tokens: int,
        input_token_details: TokenDetails | None = None,
        output_token_details: TokenDetails | None = None,
    ) -> None:
        self.update(
            type="bidi_usage", input_tokens=input_tokens, output_tokens=output_tokens, total_tokens=total_tokens
        )
        details = {"input_token_details": input_token_details, "output_token_details": output_token_details}
        self.update((key, value) for key, value in details.items() if value is not None)

    @property
    def input_token_details(self) -> TokenDetails:
        return self.get("input_token_details") or TokenDetails()

    @property
    def output_token_details(self) -> TokenDetails:
        return self.get("output_token_details") or TokenDetails()


BidiOutputEvent = (
    BidiConnectionStartEvent
    | BidiConnectionWarningEvent
    | BidiConnectionRestartEvent
    | BidiConnectionStopEvent
    | BidiResponseStartEvent
    | BidiResponseStopEvent
    | BidiBargeInEvent
    | BidiAudioStartEvent
    | BidiAudioDeltaEvent
    | BidiAudioStopEvent
    | BidiTextStartEvent
    | BidiTextDeltaEvent
    | BidiTextStopEvent
    | BidiTextBlockEvent
    | BidiReasoningStartEvent
    | BidiReasoningDeltaEvent
    | BidiReasoningStopEvent
    | BidiReasoningBlockEvent
    | BidiTranscriptStartEvent
    | BidiTranscriptDeltaEvent
    | BidiTranscriptStopEvent
    | BidiTranscriptBlockEvent
    | BidiToolUseBlocksEvent
    | BidiUsageEvent
)
