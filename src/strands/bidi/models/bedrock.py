"""Amazon Nova Sonic, over Bedrock's bidirectional stream."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import boto3
from typing_extensions import Unpack

from ...models._ignored import review_settings
from ...storage._aws import region_for_a_host
from ...types.content import Messages
from ...types.tools import ToolSpec
from ._nova.requests import Requests
from ._provider import Connection, ProviderModel
from .configs import BedrockNovaSonicAudioConfig, BedrockNovaSonicAudioStreamConfig, ConnectionConfig, ModelConfig

_OLDEST_PYTHON = (3, 12)
_SAMPLE_RATES = (8000, 16000, 24000)
_DEFAULT_SAMPLE_RATE = 16000
# Bedrock ends a stream after eight minutes.
_RESTART_AFTER_S = 420


class BedrockNovaSonicModel(ProviderModel[Connection]):
    """Speech or text in, speech out. It needs Python 3.12 and the `bidi` extra.

    Args:
        boto_session: Supplies the credentials and the region. By default a new session is made.
        region: The AWS region, if no `boto_session` is given. It defaults to the session's, and then to us-east-1.
        audio: The sample rates.
        voice: The id of the voice that the model speaks with.
        **model_config: `model_id`, which is required, and `connection` and `params`. The `params` are the body of
            the `sessionStart` event, such as `{"inferenceConfiguration": {"temperature": 0.5}}`.

    Raises:
        ImportError: If Python is older than 3.12, or the extra is not installed.
        ValueError: If both `boto_session` and `region` are given, or a setting is invalid.
    """

    _provider = "Nova Sonic"

    def __init__(
        self,
        *,
        boto_session: boto3.Session | None = None,
        region: str | None = None,
        audio: BedrockNovaSonicAudioConfig | None = None,
        voice: str = "matthew",
        **model_config: Unpack[ModelConfig],
    ) -> None:
        self._open_connection = _load_sdk()
        if boto_session is not None and region is not None:
            raise ValueError("Cannot specify both boto_session and region; set the region on the session")
        audio = audio or {}
        review_settings(audio, BedrockNovaSonicAudioConfig)
        super().__init__(
            model_config,
            ConnectionConfig(restart_after_s=_RESTART_AFTER_S),
            input_rate=_sample_rate(audio.get("input")),
            output_rate=_sample_rate(audio.get("output")),
        )
        self._voice = voice
        self._session = boto_session or boto3.Session()
        self.region = region_for_a_host((self._session.region_name or "us-east-1") if region is None else region)

    async def _connect(
        self, system_prompt: str | None, tools: list[ToolSpec], messages: Messages, options: dict[str, Any]
    ) -> Connection:
        requests = Requests(self._audio)
        opening = requests.opening(self._params, self._voice, system_prompt, tools, messages)
        credentials = await asyncio.to_thread(self._current_credentials)
        return await self._open_connection(self.model_id, self.region, credentials, requests, opening)

    def _current_credentials(self) -> Any:
        """Ask boto3 for each connection, because it refreshes temporary credentials. This can block."""
        credentials = self._session.get_credentials()
        if credentials is None:
            raise ValueError("no AWS credentials found: set them up as for boto3, or pass a boto_session that has them")
        return credentials.get_frozen_credentials()


def _load_sdk() -> Callable[..., Awaitable[Connection]]:
    """Import the SDK only when a model is built, so that this module can be imported on every Python."""
    if sys.version_info[:2] < _OLDEST_PYTHON:
        raise ImportError(
            "BedrockNovaSonicModel needs Python 3.12 or later, as the AWS SDK for it does. "
            "On this Python, give BidiAgent a model of another provider."
        )
    from ._nova.connection import open_connection

    return open_connection


def _sample_rate(stream: BedrockNovaSonicAudioStreamConfig | None) -> int:
    if stream is None:
        return _DEFAULT_SAMPLE_RATE
    review_settings(stream, BedrockNovaSonicAudioStreamConfig)
    rate = stream.get("sample_rate", _DEFAULT_SAMPLE_RATE)
    if rate not in _SAMPLE_RATES:
        raise ValueError(f"Unsupported sample rate {rate!r}: Nova Sonic takes one of {_SAMPLE_RATES}")
    return rate
