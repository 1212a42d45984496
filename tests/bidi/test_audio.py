"""AudioIO on a stand-in for PyAudio, whose callbacks the test calls in the place of a sound card."""

import asyncio
import base64
import sys
import types

import pytest

from strands.bidi.io import AudioIO, ConsoleIO
from strands.bidi.types import BidiAudioDeltaEvent, BidiBargeInEvent, BidiTranscriptBlockEvent

DEVICES = "strands.bidi.io._devices"


class SoundCard:
    def __init__(self):
        self.streams = {}
        self.systems = 0
        self.error = None

    def __call__(self):
        self.systems += 1
        return self

    def terminate(self):
        self.systems -= 1

    def open(self, **settings):
        if self.error:
            raise self.error
        side = "input" if settings.get("input") else "output"
        self.streams[side] = settings
        return types.SimpleNamespace(close=lambda: self.streams.pop(side))

    def record(self, sound):
        self.streams["input"]["stream_callback"](sound, len(sound) // 2, {}, 0)

    def play(self, frames):
        return self.streams["output"]["stream_callback"](None, frames, {}, 0)[0]


@pytest.fixture
def card(monkeypatch):
    card = SoundCard()
    monkeypatch.setitem(sys.modules, "pyaudio", types.SimpleNamespace(PyAudio=card, paInt16=8, paContinue=0))
    sys.modules.pop(DEVICES, None)
    yield card
    sys.modules.pop(DEVICES, None)


def agent_with(**changes):
    pcm = {"format": "pcm", "channels": 1} | changes
    audio = {"input": pcm | {"sample_rate": 16000}, "output": pcm | {"sample_rate": 24000}}
    return types.SimpleNamespace(model=types.SimpleNamespace(get_audio_config=lambda: audio))


def speech(sound, rate=24000):
    return BidiAudioDeltaEvent(base64.b64encode(sound).decode(), "pcm", rate, 1, "c")


async def test_the_microphone_wakes_its_reader_and_drops_the_oldest_chunk(card):
    microphone = AudioIO(input_device_index=3, input_buffer_size=2, input_frames_per_buffer=64).input()
    await microphone.start(agent_with())
    assert {"rate": 16000, "input_device_index": 3, "frames_per_buffer": 64}.items() <= card.streams["input"].items()

    reading = asyncio.create_task(microphone())
    await asyncio.to_thread(card.record, b"aa")
    assert (await reading).source == {"bytes": b"aa"}
    for chunk in (b"bb", b"cc", b"dd"):
        card.record(chunk)
    assert [(await microphone()).source["bytes"] for _ in range(2)] == [b"cc", b"dd"]
    await microphone.stop()
    assert (card.streams, card.systems) == ({}, 0)


async def test_the_speaker_plays_in_order_and_falls_silent_at_a_barge_in(card):
    speaker = AudioIO().output()
    await speaker.start(agent_with())
    await speaker(speech(b"aabbcc"))
    await speaker(speech(b"dd"))
    assert [card.play(2), card.play(3)] == [b"aabb", b"ccdd\0\0"]

    await speaker(speech(b"eeff"))
    await speaker(speech(b"gg"))
    assert card.play(1) == b"ee"
    await speaker(BidiBargeInEvent())
    assert card.play(2) == bytes(4)
    with pytest.raises(ValueError, match="cannot play"):
        await speaker(speech(b"hh", rate=8000))
    await speaker.stop()
    assert (card.streams, card.systems) == ({}, 0)


async def test_the_speaker_passes_events_to_the_console(card):
    shown = []

    class Recording(ConsoleIO):
        def output(self):
            async def show(event):
                shown.append(event)

            return show

    event = BidiTranscriptBlockEvent("Hi.", "user", "c")
    await AudioIO(console=Recording()).output()(event)
    assert shown == [event]


async def test_a_device_that_cannot_start_leaves_nothing_open(card):
    with pytest.raises(TypeError, match="AudioCapable"):
        await AudioIO().input().start(types.SimpleNamespace(model=object()))
    with pytest.raises(ValueError, match="opus"):
        await AudioIO().output().start(agent_with(format="opus"))
    card.error = OSError("no default device")
    with pytest.raises(OSError, match="no default device"):
        await AudioIO().input().start(agent_with())
    assert card.systems == 0


@pytest.mark.parametrize(
    "options, complaint",
    [
        ({"input_device": 1}, "input_device"),
        ({"audio_processor": {"echo": True}}, "'echo'"),
        ({"audio_processor": {"stream_delay_ms": 1001}}, "between 0 and 1000"),
        ({"audio_processor": {"stream_delay_ms": 5, "echo_cancellation": False}}, "requires echo"),
        ({"audio_processor": {}, "input_buffer_size": 101}, "between 1 and 100"),
        ({"audio_processor": True, "output_frames_per_buffer": 64}, "output_frames_per_buffer"),
    ],
)
def test_bad_options(options, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        AudioIO(**options)


def test_a_missing_pyaudio_names_its_extra(card, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyaudio", None)
    with pytest.raises(ImportError, match=r"strands-agents\[bidi-pyaudio\]"):
        AudioIO()


async def test_echo_cancellation_removes_the_speaker_from_the_microphone(card):
    pytest.importorskip("pywebrtc_audio", reason="needs the bidi-aec extra")
    import numpy

    # A room in which the microphone hears only the speaker, 30 ms later. The sound comes in bursts, as speech does.
    seconds = numpy.arange(4 * 48000) / 48000
    noise = numpy.convolve(numpy.random.default_rng(1).normal(0, 2000, len(seconds)), numpy.hanning(24), "same")
    sound = (noise * numpy.sin(3 * numpy.pi * seconds) ** 2).astype(numpy.int16)
    echo = numpy.roll(sound, 1440)[::3] // 2

    async def loudness(settings):
        audio = AudioIO(audio_processor=settings)
        microphone = audio.input()
        speaker = audio.output()
        await microphone.start(agent_with())
        await speaker.start(agent_with())
        await speaker(speech(sound[::2].tobytes()))
        sent = b""
        for chunk in echo.reshape(-1, 160):
            card.play(240)
            card.record(chunk.tobytes())
            sent += (await microphone()).source["bytes"]
        return numpy.frombuffer(sent, numpy.int16)[-16000:].std()

    without = await loudness({"echo_cancellation": False})
    assert await loudness(True) < without / 10
    assert [stream["frames_per_buffer"] for stream in card.streams.values()] == [160, 240]
