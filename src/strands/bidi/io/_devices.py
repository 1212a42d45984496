"""The microphone and the speaker. PortAudio calls each of them on a thread of its own."""

import base64
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..._base.extras import needs_extra
from ..._base.waiting import Changes
from ..models.configs import AudioConfig, AudioStreamConfig
from ..models.model import AudioCapable
from ..types.events import BidiAudioDeltaEvent, BidiBargeInEvent, BidiOutputEvent
from ..types.io import InputStream, OutputStream
from ..types.media import AudioDelta

with needs_extra("bidi-pyaudio"):
    import pyaudio

if TYPE_CHECKING:
    from ..agent.agent import BidiAgent
    from ._processor import Processor

_SAMPLE_BYTES = 2
# Echo cancellation compares chunks of 10 ms.
_ECHO_CHUNKS_PER_SECOND = 100


@dataclass(frozen=True)
class DeviceSettings:
    index: int | None
    frames: int
    backlog: int | None


class _Device:
    def __init__(self, settings: DeviceSettings, processor: "Processor | None") -> None:
        self._settings = settings
        self._processor = processor
        self._opened = ExitStack()

    def _open(self, encoding: AudioStreamConfig, callback: Callable[..., Any], **direction: object) -> None:
        if encoding["format"] != "pcm":
            raise ValueError(f"AudioIO takes and plays 16-bit PCM, and this model uses {encoding['format']}")
        frames = self._settings.frames
        if self._processor and self._processor.cancels_echo:
            frames = encoding["sample_rate"] // _ECHO_CHUNKS_PER_SECOND
        with ExitStack() as opening:
            system = pyaudio.PyAudio()
            opening.callback(system.terminate)
            stream = system.open(
                rate=encoding["sample_rate"],
                channels=encoding["channels"],
                format=pyaudio.paInt16,
                frames_per_buffer=frames,
                stream_callback=callback,
                **direction,
            )
            opening.callback(stream.close)
            self._opened = opening.pop_all()


class Microphone(_Device, InputStream):
    def __init__(self, settings: DeviceSettings, processor: "Processor | None") -> None:
        super().__init__(settings, processor)
        # Each recorded chunk is kept with what the speaker played meanwhile, so the two stay in step however long
        # they wait here.
        self._chunks: deque[tuple[bytes, bytes]] = deque(maxlen=settings.backlog)
        self._changes = Changes()

    async def start(self, agent: "BidiAgent") -> None:
        audio = _audio_of(agent)
        if self._processor:
            self._processor.start(audio)
        self._chunks.clear()
        self._open(audio["input"], self._record, input=True, input_device_index=self._settings.index)

    async def stop(self) -> None:
        self._opened.close()

    async def __call__(self) -> AudioDelta:
        await self._changes.wait_until(lambda: bool(self._chunks))
        recorded, played = self._chunks.popleft()
        if self._processor:
            recorded = self._processor.clean(recorded, played)
        return AudioDelta("pcm", {"bytes": recorded})

    def _record(self, recorded: bytes, *_: object) -> tuple[None, int]:
        played = self._processor.take_played() if self._processor else b""
        self._chunks.append((recorded, played))
        self._changes.announce()
        return None, pyaudio.paContinue


class Speaker(_Device, OutputStream):
    def __init__(self, settings: DeviceSettings, processor: "Processor | None", screen: OutputStream) -> None:
        super().__init__(settings, processor)
        self._screen = screen
        self._waiting: deque[bytes] = deque(maxlen=settings.backlog)
        self._playing = bytearray()
        self._lock = threading.Lock()

    async def start(self, agent: "BidiAgent") -> None:
        self._encoding = _audio_of(agent)["output"]
        self._open(self._encoding, self._play, output=True, output_device_index=self._settings.index)
        try:
            await self._screen.start(agent)
        except BaseException:
            self._opened.close()
            raise

    async def stop(self) -> None:
        self._opened.close()
        self._discard()
        await self._screen.stop()

    async def __call__(self, event: BidiOutputEvent) -> None:
        if isinstance(event, BidiAudioDeltaEvent):
            encoding = AudioStreamConfig(format=event.format, sample_rate=event.sample_rate, channels=event.channels)
            if encoding != self._encoding:
                raise ValueError(f"The speaker was opened for {self._encoding}, and cannot play {encoding}")
            with self._lock:
                self._waiting.append(base64.b64decode(event.audio))
        elif isinstance(event, BidiBargeInEvent):
            self._discard()
        await self._screen(event)

    def _discard(self) -> None:
        with self._lock:
            self._waiting.clear()
            self._playing.clear()

    def _play(self, _recorded: None, frames: int, *_: object) -> tuple[bytes, int]:
        size = frames * self._encoding["channels"] * _SAMPLE_BYTES
        with self._lock:
            while self._waiting and len(self._playing) < size:
                self._playing += self._waiting.popleft()
            # PortAudio takes a short buffer for the end of the stream, so silence fills it up.
            sound = bytes(self._playing[:size]).ljust(size, b"\0")
            del self._playing[:size]
        if self._processor:
            self._processor.note_played(sound)
        return sound, pyaudio.paContinue


def _audio_of(agent: "BidiAgent") -> AudioConfig:
    if not isinstance(agent.model, AudioCapable):
        raise TypeError(f"AudioIO needs an AudioCapable model: give {type(agent.model).__name__} a get_audio_config()")
    return agent.model.get_audio_config()
