"""AudioIO on real PyAudio and PortAudio. ALSA's file plugin stands in for the sound card."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("pyaudio", reason="needs the bidi-pyaudio extra")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs ALSA")

PROGRAM = """
import asyncio, base64, pathlib, types
from strands.bidi.io import AudioIO
from strands.bidi.types import BidiAudioDeltaEvent

pcm = {"format": "pcm", "sample_rate": 16000, "channels": 1}
agent = types.SimpleNamespace(model=types.SimpleNamespace(get_audio_config=lambda: {"input": pcm, "output": pcm}))

async def main():
    audio = AudioIO()
    microphone = audio.input()
    await microphone.start(agent)
    recorded = (await microphone()).source["bytes"]
    await microphone.stop()
    print(recorded.decode())

    speaker = audio.output()
    await speaker.start(agent)
    await speaker(BidiAudioDeltaEvent(base64.b64encode(b"played" * 1000).decode(), "pcm", 16000, 1, "c"))
    while b"played" * 1000 not in pathlib.Path("speaker.raw").read_bytes():
        await asyncio.sleep(0.01)
    await speaker.stop()

asyncio.run(main())
"""

ALSA = """
pcm.!default {
    type asym
    capture.pcm { type file; slave.pcm { type null }; file "/dev/null"; infile "microphone.raw" }
    playback.pcm { type file; slave.pcm { type null }; file "speaker.raw" }
}
"""


def test_sound_comes_from_and_goes_to_the_devices(tmp_path):
    (tmp_path / "alsa.conf").write_text(ALSA)
    (tmp_path / "microphone.raw").write_bytes(b"said" * 100_000)
    (tmp_path / "speaker.raw").touch()
    environment = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=30
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.strip() == "said" * 256
