"""Settings of inputs and outputs."""

from typing import TYPE_CHECKING

from typing_extensions import TypedDict

if TYPE_CHECKING:
    from .console import ConsoleIO

__all__ = ["AudioIOConfig", "AudioProcessorConfig", "ConsoleIOConfig"]


class ConsoleIOConfig(TypedDict, total=False):
    """What the console prints. By default it prints everything.

    Attributes:
        show_text: The model's written replies.
        show_transcript: What the user and the model said aloud.
        show_reasoning: The model's reasoning.
        show_tools: The name of each tool that is called.
        placeholder: The hint in the empty input line.
    """

    show_text: bool
    show_transcript: bool
    show_reasoning: bool
    show_tools: bool
    placeholder: str


class AudioProcessorConfig(TypedDict, total=False):
    """How the microphone's signal is cleaned. Noise suppression and gain control are always part of it.

    Attributes:
        echo_cancellation: Whether to remove the speaker's sound, so that the model does not hear itself. It is on
            by default.
        stream_delay_ms: A hint for echo cancellation: the time from playing a sound to recording it, from 0 to 1000.
    """

    echo_cancellation: bool
    stream_delay_ms: int


class AudioIOConfig(TypedDict, total=False):
    """The devices of an `AudioIO`, and how their audio is buffered.

    Attributes:
        audio_processor: True or an `AudioProcessorConfig` cleans the microphone's signal. It needs the `bidi-aec`
            extra, and is off by default.
        console: Prints the conversation. The default prints transcripts and tool calls.
        input_device_index: PyAudio's number for the microphone. By default it is the system's.
        input_buffer_size: How many recorded chunks may wait before the oldest is dropped. There is no limit by
            default. With echo cancellation it is 100 by default and at most.
        input_frames_per_buffer: The frames in one recorded chunk, 512 by default. Echo cancellation sets it itself.
        output_device_index: PyAudio's number for the speaker. By default it is the system's.
        output_buffer_size: How many of the model's chunks may wait before the oldest is dropped. There is no limit
            by default.
        output_frames_per_buffer: The frames that are played at a time, 512 by default. Echo cancellation sets it
            itself.
    """

    audio_processor: AudioProcessorConfig | bool | None
    console: "ConsoleIO"
    input_device_index: int | None
    input_buffer_size: int | None
    input_frames_per_buffer: int
    output_device_index: int | None
    output_buffer_size: int | None
    output_frames_per_buffer: int
