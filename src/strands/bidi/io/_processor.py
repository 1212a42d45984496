"""Cleaning the microphone's signal with WebRTC's audio processing."""

from collections import deque
from typing import Any

from ..._base.extras import needs_extra
from ..models.configs import AudioConfig

with needs_extra("bidi-aec"):
    import numpy
    import pywebrtc_audio

# The canceller has to be given a sound before it is given the echo of it. If the speaker gets ahead of the
# microphone, a long queue would reverse that order for good, so only this many chunks of 10 ms are kept.
_PLAYED_CHUNKS = 10


class Processor:
    """Shared by a microphone and a speaker. Only `note_played` and `take_played` run on PortAudio's threads."""

    def __init__(self, cancels_echo: bool, delay_ms: int) -> None:
        self.cancels_echo = cancels_echo
        self._delay_ms = delay_ms
        self._played: deque[bytes] = deque(maxlen=_PLAYED_CHUNKS)

    def start(self, audio: AudioConfig) -> None:
        streams = [audio["input"], audio["output"]] if self.cancels_echo else [audio["input"]]
        if any(stream["channels"] != 1 or stream["format"] != "pcm" for stream in streams):
            raise ValueError("audio_processor works only on mono PCM; leave it out for this model")
        self._played.clear()
        self._engine = pywebrtc_audio.AudioProcessor(
            audio["input"]["sample_rate"],
            auto_gain_control=True,
            noise_suppression=True,
            echo_cancellation=self.cancels_echo,
            stream_delay_ms=self._delay_ms,
        )

    def note_played(self, sound: bytes) -> None:
        self._played.append(sound)

    def take_played(self) -> bytes:
        return self._played.popleft() if self._played else b""

    def clean(self, recorded: bytes, played: bytes) -> bytes:
        """Process one recorded chunk, given the chunk that was played over the same span of time."""
        samples = numpy.frombuffer(recorded, numpy.int16)
        reference = _resampled(played, len(samples)) if self.cancels_echo else None
        return bytes(self._engine.process(samples, reference).tobytes())


def _resampled(sound: bytes, length: int) -> Any:
    """Stretch a chunk to the microphone's sample rate. A missing chunk is silence."""
    if not sound:
        return numpy.zeros(length, numpy.int16)
    samples = numpy.frombuffer(sound, numpy.int16)
    positions = numpy.arange(length) * len(samples) / length
    return numpy.interp(positions, numpy.arange(len(samples)), samples).astype(numpy.int16)
