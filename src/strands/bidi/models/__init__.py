"""Models for a BidiAgent."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .bedrock import BedrockNovaSonicModel as BedrockNovaSonicModel
    from .configs import (
        AudioConfig,
        AudioStreamConfig,
        BedrockNovaSonicAudioConfig,
        BedrockNovaSonicAudioStreamConfig,
        ConnectionConfig,
        GoogleGeminiLiveAudioConfig,
        GoogleGeminiLiveAudioStreamConfig,
        ModelConfig,
        ModelUpdateConfig,
    )
    from .google import GoogleGeminiLiveModel as GoogleGeminiLiveModel
    from .model import AudioCapable, BidiModel, ConnectionTimeoutError, Restartable
    from .openai.configs import OpenAILiveAudioConfig, OpenAILiveResponsesDelegationConfig
    from .openai.live import OpenAILiveModel as OpenAILiveModel
    from .openai.realtime import OpenAIRealtimeModel as OpenAIRealtimeModel

# The models are left out, so that `import *` needs none of their libraries.
__all__ = [
    "AudioCapable",
    "AudioConfig",
    "AudioStreamConfig",
    "BedrockNovaSonicAudioConfig",
    "BedrockNovaSonicAudioStreamConfig",
    "BidiModel",
    "ConnectionConfig",
    "ConnectionTimeoutError",
    "GoogleGeminiLiveAudioConfig",
    "GoogleGeminiLiveAudioStreamConfig",
    "ModelConfig",
    "ModelUpdateConfig",
    "OpenAILiveAudioConfig",
    "OpenAILiveResponsesDelegationConfig",
    "Restartable",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".bedrock": ["BedrockNovaSonicModel"],
        ".configs": [
            "AudioConfig",
            "AudioStreamConfig",
            "BedrockNovaSonicAudioConfig",
            "BedrockNovaSonicAudioStreamConfig",
            "ConnectionConfig",
            "GoogleGeminiLiveAudioConfig",
            "GoogleGeminiLiveAudioStreamConfig",
            "ModelConfig",
            "ModelUpdateConfig",
        ],
        ".google": ["GoogleGeminiLiveModel"],
        ".model": ["AudioCapable", "BidiModel", "ConnectionTimeoutError", "Restartable"],
        ".openai.configs": ["OpenAILiveAudioConfig", "OpenAILiveResponsesDelegationConfig"],
        ".openai.live": ["OpenAILiveModel"],
        ".openai.realtime": ["OpenAIRealtimeModel"],
    },
)
