"""OpenAI's Live API, through the `openai` SDK."""

import logging
from collections.abc import Mapping
from typing import Any

from typing_extensions import Unpack

from ...._base.extras import needs_extra
from ....models._ignored import review_settings
from ....types.content import Messages
from ....types.tools import ToolSpec
from .._content import merged
from .._provider import ProviderModel
from ..configs import ConnectionConfig, ModelConfig
from ._live import requests
from ._live.connection import LiveConnection
from .configs import OpenAILiveAudioConfig, OpenAILiveResponsesDelegationConfig

with needs_extra("bidi-openai-live"):
    from openai import AsyncOpenAI

logger = logging.getLogger(__name__)

_SAMPLE_RATES = (16000, 24000)
_DEFAULT_SAMPLE_RATE = 24000


class OpenAILiveModel(ProviderModel[LiveConnection]):
    """A voice that listens while it speaks, and that hands reasoning and tool calls to a backend model.

    OpenAI stores the session, so that a restart can go on from it. `params={"store": False}` turns that off.
    Restarts are off unless `connection={"auto_restart": True}` is given.

    Args:
        delegation_config: The backend model and its settings.
        voice: The name of a built-in voice, or `{"id": ...}` for a custom one. By default OpenAI chooses.
        audio_config: The sample rate.
        client_args: Arguments for `openai.AsyncOpenAI`, such as `api_key`. The SDK reads its own environment
            variables for those that are missing.
        **model_config: `model_id`, which is required, and `connection` and `params`. The `params` are merged over
            the session settings at every depth.

    Raises:
        ImportError: If the installed `openai` package is too old to have the Live API.
        ValueError: If a setting is invalid.
    """

    _provider = "OpenAI Live"

    def __init__(
        self,
        *,
        delegation_config: OpenAILiveResponsesDelegationConfig,
        voice: str | Mapping[str, Any] | None = None,
        audio_config: OpenAILiveAudioConfig | None = None,
        client_args: dict[str, Any] | None = None,
        **model_config: Unpack[ModelConfig],
    ) -> None:
        review_settings(delegation_config, OpenAILiveResponsesDelegationConfig)
        if delegation_config.get("type") != "responses" or not delegation_config.get("model_id"):
            raise ValueError('delegation_config needs a backend: {"type": "responses", "model_id": ...}')
        self._delegation = delegation_config
        self._voice = voice
        self._rate = _sample_rate(audio_config or {})
        timing = ConnectionConfig(auto_restart=False)
        super().__init__(model_config, timing, input_rate=self._rate, output_rate=self._rate)
        self._client = AsyncOpenAI(**(client_args or {}))
        if not hasattr(self._client, "live"):
            raise ImportError("This openai package has no Live API: pip install 'strands-agents[bidi-openai-live]'")

    def _check_params(self, params: dict[str, Any]) -> None:
        audio = requests.audio_settings(self._rate)
        if merged(audio, params.get("audio", {}))["format"] != audio["format"]:
            raise ValueError("Audio has to be PCM: set its rate with audio_config, and leave the format out of params")

    async def _connect(
        self, system_prompt: str | None, tools: list[ToolSpec], messages: Messages, options: dict[str, Any]
    ) -> LiveConnection:
        settings = requests.session_settings(self.model_id, self._rate, self._voice, system_prompt, messages)
        settings["delegation"] = requests.delegation(self._delegation, system_prompt, tools)
        socket = await self._client.live.connect(max_retries=0).enter()
        connection = LiveConnection(socket, self._audio["output"], open_calls=set())
        await connection.start_session(merged(settings, self._params))
        return connection

    async def _resume(
        self, previous: LiveConnection, system_prompt: str | None, tools: list[ToolSpec], options: dict[str, Any]
    ) -> LiveConnection | None:
        if not self._params.get("store", True):
            return None
        try:
            socket = await self._client.live.forks.connect(session_id=previous.id, max_retries=0).enter()
            open_calls = {call_id for call_id in self._running_calls if previous.expects_result(call_id)}
            connection = LiveConnection(socket, self._audio["output"], open_calls=open_calls)
            await connection.start_session({"audio": requests.audio_settings(self._rate)})
        except Exception as error:
            logger.warning("OpenAI Live could not fork its session, so a new one gets the history: %r", error)
            return None
        return connection


def _sample_rate(audio: OpenAILiveAudioConfig) -> int:
    review_settings(audio, OpenAILiveAudioConfig)
    rate = audio.get("sample_rate", _DEFAULT_SAMPLE_RATE)
    if rate not in _SAMPLE_RATES:
        raise ValueError(f"Unsupported sample rate {rate!r}: OpenAI Live takes one of {_SAMPLE_RATES}")
    return rate
