"""A conversation through the microphone and the speaker."""

from typing import TYPE_CHECKING, Any

from typing_extensions import Unpack

from ..types.io import InputStream, OutputStream
from .configs import AudioIOConfig, AudioProcessorConfig
from .console import ConsoleIO

if TYPE_CHECKING:
    from ._processor import Processor

_DEFAULT_FRAMES = 512
_MAX_DELAY_MS = 1000
# With echo cancellation a chunk lasts 10 ms, so this is one second.
_MAX_ECHO_CHUNKS = 100


class AudioIO:
    """Records the user and plays the model, in the encodings that the model asks for.

    Pass `input()` and `output()` of the same object to `BidiAgent.run`. Without headphones, also pass
    `audio_processor=True`, or the model hears itself and takes that for the user cutting in.

    Args:
        **config: The fields of `AudioIOConfig`.

    Raises:
        ImportError: If the `bidi-pyaudio` extra is missing, or `bidi-aec` for an `audio_processor`.
        TypeError: If an option does not exist.
        ValueError: If an option is out of range, or two contradict each other.
    """

    def __init__(self, **config: Unpack[AudioIOConfig]) -> None:
        _refuse_unknown(config, AudioIOConfig)
        processor = _processor_for(config)
        # PyAudio has to be compiled, so only the programs that use it are made to import it.
        from ._devices import DeviceSettings, Microphone, Speaker

        default_backlog = _MAX_ECHO_CHUNKS if processor and processor.cancels_echo else None
        recording = DeviceSettings(
            index=config.get("input_device_index"),
            frames=config.get("input_frames_per_buffer", _DEFAULT_FRAMES),
            backlog=config.get("input_buffer_size") or default_backlog,
        )
        playing = DeviceSettings(
            index=config.get("output_device_index"),
            frames=config.get("output_frames_per_buffer", _DEFAULT_FRAMES),
            backlog=config.get("output_buffer_size") or None,
        )
        console = config.get("console") or ConsoleIO(show_text=False, show_reasoning=False)
        self._microphone = Microphone(recording, processor)
        self._speaker = Speaker(playing, processor, console.output())

    def input(self) -> InputStream:
        """Return the microphone."""
        return self._microphone

    def output(self) -> OutputStream:
        """Return the speaker, which also passes every event to the console."""
        return self._speaker


def _processor_for(config: AudioIOConfig) -> "Processor | None":
    given = config.get("audio_processor")
    if given is None or given is False:
        return None
    settings = AudioProcessorConfig() if given is True else given
    _refuse_unknown(settings, AudioProcessorConfig)
    cancels_echo = settings.get("echo_cancellation", True)
    delay = settings.get("stream_delay_ms", 0)
    if not 0 <= delay <= _MAX_DELAY_MS:
        raise ValueError(f"stream_delay_ms must be between 0 and {_MAX_DELAY_MS}, not {delay}")
    if cancels_echo:
        _check_buffers_for_echo(config)
    elif delay:
        raise ValueError("stream_delay_ms requires echo cancellation: turn that on, or leave the delay out")

    from ._processor import Processor

    return Processor(cancels_echo, delay)


def _check_buffers_for_echo(config: AudioIOConfig) -> None:
    for option in ("input_frames_per_buffer", "output_frames_per_buffer"):
        if option in config:
            raise ValueError(f"Leave out {option}: echo cancellation works on chunks of 10 ms, and sets it itself")
    size = config.get("input_buffer_size")
    if size is not None and not 1 <= size <= _MAX_ECHO_CHUNKS:
        raise ValueError(f"With echo cancellation, input_buffer_size must be between 1 and {_MAX_ECHO_CHUNKS}")


def _refuse_unknown(options: Any, config_class: type) -> None:
    known = list(config_class.__annotations__)
    if unknown := options.keys() - known:
        raise TypeError(f"{config_class.__name__} has no option {min(unknown)!r}; it has {known}")
