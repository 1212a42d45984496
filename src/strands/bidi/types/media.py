"""Audio on its way to a model."""

from dataclasses import dataclass

from typing_extensions import TypedDict

from ...types.media import AudioSource
from .events import AudioFormat


class _Audio(TypedDict):
    format: AudioFormat
    source: AudioSource


class _AudioDeltaData(TypedDict):
    """An `AudioDelta` as a dict.

    Attributes:
        audio_delta: The codec and the bytes.
    """

    audio_delta: _Audio


@dataclass
class AudioDelta:
    """A piece of the user's speech. It is passed on, and not kept in the history.

    Attributes:
        format: The codec. "pcm" means signed 16-bit samples with no header.
        source: Holds the audio, as `{"bytes": ...}`.
    """

    format: AudioFormat
    source: AudioSource

    def to_dict(self) -> _AudioDeltaData:
        """Give the dict form, which `BidiAgent.send` also takes."""
        return _AudioDeltaData(audio_delta=_Audio(format=self.format, source=self.source))
