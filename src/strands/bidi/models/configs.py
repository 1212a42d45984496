"""Settings of bidirectional models."""

from typing import Any, Literal

from typing_extensions import Required, TypedDict

from ..types.events import AudioChannel, AudioFormat


class AudioStreamConfig(TypedDict):
    """The encoding of audio in one direction.

    Attributes:
        format: The codec. "pcm" means signed 16-bit samples with no header.
        sample_rate: Samples per second.
        channels: 1 for mono, or 2 for stereo.
    """

    format: AudioFormat
    sample_rate: int
    channels: AudioChannel


class AudioConfig(TypedDict):
    """The encodings of a model's audio.

    Attributes:
        input: What the model takes.
        output: What the model makes.
    """

    input: AudioStreamConfig
    output: AudioStreamConfig


class BedrockNovaSonicAudioStreamConfig(TypedDict):
    """Nova Sonic's audio in one direction, which is always mono PCM.

    Attributes:
        sample_rate: Samples per second.
    """

    sample_rate: Literal[8000, 16000, 24000]


class BedrockNovaSonicAudioConfig(TypedDict, total=False):
    """The sample rates of Nova Sonic. Each is 16000 unless it is set here.

    Attributes:
        input: The user's speech.
        output: The model's speech.
    """

    input: BedrockNovaSonicAudioStreamConfig
    output: BedrockNovaSonicAudioStreamConfig


class GoogleGeminiLiveAudioStreamConfig(TypedDict):
    """The audio that is sent to Gemini Live, which is always mono PCM.

    Attributes:
        sample_rate: Samples per second. Any positive number will do.
    """

    sample_rate: int


class GoogleGeminiLiveAudioConfig(TypedDict, total=False):
    """The sample rates of Gemini Live. Its own speech is always at 24000.

    Attributes:
        input: The user's speech, at 16000 unless it is set here.
    """

    input: GoogleGeminiLiveAudioStreamConfig


class ConnectionConfig(TypedDict, total=False):
    """When the agent replaces a connection. Providers limit how long one may last.

    Attributes:
        auto_restart: False turns off both the scheduled restart and the restart after a timeout.
        restart_after_s: The age in seconds at which a connection is replaced. With 0, only a timeout replaces it.
    """

    auto_restart: bool
    restart_after_s: int


class _Settings(TypedDict, total=False):
    """What `ModelConfig` and `ModelUpdateConfig` share.

    Attributes:
        connection: When to replace the connection.
        params: Session settings in the provider's own terms.
    """

    connection: ConnectionConfig
    params: dict[str, Any] | None


class ModelConfig(_Settings, total=False):
    """The settings that every built-in model takes.

    Attributes:
        model_id: The provider's name for the model.
        params: Session settings in the provider's own terms. They override those that the model would send.
        connection: When to replace the connection.
    """

    model_id: Required[str]


class ModelUpdateConfig(_Settings, total=False):
    """Any part of a `ModelConfig`.

    Attributes:
        model_id: The provider's name for the model.
        params: Session settings in the provider's own terms.
        connection: When to replace the connection.
    """

    model_id: str
