"""Models for a BidiAgent."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .configs import AudioConfig, AudioStreamConfig, ConnectionConfig, ModelConfig, ModelUpdateConfig
    from .model import AudioCapable, BidiModel, ConnectionTimeoutError, Restartable
    from .openai.realtime import OpenAIRealtimeModel as OpenAIRealtimeModel

__all__ = [
    "AudioCapable",
    "AudioConfig",
    "AudioStreamConfig",
    "BidiModel",
    "ConnectionConfig",
    "ConnectionTimeoutError",
    "ModelConfig",
    "ModelUpdateConfig",
    "Restartable",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".configs": ["AudioConfig", "AudioStreamConfig", "ConnectionConfig", "ModelConfig", "ModelUpdateConfig"],
        ".model": ["AudioCapable", "BidiModel", "ConnectionTimeoutError", "Restartable"],
        ".openai.realtime": ["OpenAIRealtimeModel"],
    },
)
