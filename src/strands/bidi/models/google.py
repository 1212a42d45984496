"""Google's Gemini Live API, through the `google-genai` SDK."""

import logging
from contextlib import AsyncExitStack
from typing import Any

from typing_extensions import Unpack

from ..._base.extras import needs_extra
from ...models._ignored import review_settings
from ...types.content import Messages
from ...types.tools import ToolSpec
from ._content import merged
from ._gemini import requests
from ._gemini.connection import GeminiConnection
from ._gemini.replies import Replies
from ._provider import ProviderModel
from .configs import ConnectionConfig, GoogleGeminiLiveAudioConfig, GoogleGeminiLiveAudioStreamConfig, ModelConfig

with needs_extra("bidi-google"):
    from google import genai

logger = logging.getLogger(__name__)

_DEFAULT_INPUT_RATE = 16000
_OUTPUT_RATE = 24000
# Google ends a connection after about ten minutes.
_RESTART_AFTER_S = 540


class GoogleGeminiLiveModel(ProviderModel[GeminiConnection]):
    """Speech, text and images in, speech out. A restart resumes the session on Google's side.

    Args:
        client_args: Arguments for `google.genai.Client`, such as `api_key`. The SDK reads its own environment
            variables for those that are missing.
        audio: The sample rate of the user's speech.
        voice: The name of a prebuilt voice, such as "Kore". By default Google chooses.
        **model_config: `model_id`, which is required, and `connection` and `params`. The `params` are fields of the
            SDK's `LiveConnectConfig`, and are merged over ours at every depth.

    Raises:
        ValueError: If a setting is invalid, or the SDK finds no credentials.
    """

    _provider = "Gemini Live"

    def __init__(
        self,
        *,
        client_args: dict[str, Any] | None = None,
        audio: GoogleGeminiLiveAudioConfig | None = None,
        voice: str | None = None,
        **model_config: Unpack[ModelConfig],
    ) -> None:
        timing = ConnectionConfig(restart_after_s=_RESTART_AFTER_S)
        super().__init__(model_config, timing, input_rate=_input_rate(audio or {}), output_rate=_OUTPUT_RATE)
        self._voice = voice
        self.client_args = dict(client_args or {})
        self._client = genai.Client(**self.client_args)

    async def _connect(
        self, system_prompt: str | None, tools: list[ToolSpec], messages: Messages, options: dict[str, Any]
    ) -> GeminiConnection:
        handle = options.get("live_session_handle")
        history = [] if handle else requests.history(messages)
        # The Gemini API takes a history as one complete turn that it does not answer. Vertex AI has no such
        # setting, so there the turn is left open instead.
        announces_history = bool(history) and not self._client.vertexai
        settings = requests.session_settings(system_prompt, tools, self._voice, handle, announces_history)
        settings = merged(settings, self._params)

        async with AsyncExitStack() as opened:
            session = await opened.enter_async_context(
                self._client.aio.live.connect(model=self.model_id, config=settings)
            )
            if history:
                await session.send_client_content(turns=history, turn_complete=announces_history)
            replies = Replies(self._audio["output"], transcribes=settings["input_audio_transcription"] is not None)
            return GeminiConnection(session, opened.pop_all(), replies, self._audio["input"]["sample_rate"], handle)

    async def _resume(
        self, previous: GeminiConnection, system_prompt: str | None, tools: list[ToolSpec], options: dict[str, Any]
    ) -> GeminiConnection | None:
        handle = options.get("live_session_handle") or previous.handle
        if not handle:
            return None
        try:
            connection = await self._connect(system_prompt, tools, [], {"live_session_handle": handle})
        except Exception as error:
            logger.warning("Gemini Live could not resume its session, so a new one gets the history: %r", error)
            return None
        connection.replies.open_calls.update(previous.replies.open_calls)
        return connection


def _input_rate(audio: GoogleGeminiLiveAudioConfig) -> int:
    review_settings(audio, GoogleGeminiLiveAudioConfig)
    stream = audio.get("input") or GoogleGeminiLiveAudioStreamConfig(sample_rate=_DEFAULT_INPUT_RATE)
    review_settings(stream, GoogleGeminiLiveAudioStreamConfig)
    rate = stream.get("sample_rate", _DEFAULT_INPUT_RATE)
    if rate <= 0:
        raise ValueError(f"Unsupported sample rate {rate!r}: give a positive number of samples per second")
    return rate
