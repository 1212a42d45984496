"""Settings of bidirectional models."""

from typing import Any

from typing_extensions import Required, TypedDict

from ..types.events import AudioChannel, AudioFormat


class AudioStreamConfig(TypedDict):
    """The encoding of audio in one direction."""

    format: AudioFormat
    sample_rate: int
    channels: AudioChannel


class AudioConfig(TypedDict):
    """The audio that a model takes, and the audio that it makes."""

    input: AudioStreamConfig
    output: AudioStreamConfig


class ConnectionConfig(TypedDict, total=False):
    """Providers limit a connection's age. The agent replaces it after `restart_after_s`, or when it times out.

    `auto_restart=False` turns both off.
    """

    auto_restart: bool
    restart_after_s: int


class _Settings(TypedDict, total=False):
    connection: ConnectionConfig
    params: dict[str, Any] | None


class ModelConfig(_Settings, total=False):
    """`params` go to the provider as they are."""

    model_id: Required[str]


class ModelUpdateConfig(_Settings, total=False):
    """Any part of a `ModelConfig`."""

    model_id: str
