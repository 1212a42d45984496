"""OpenAI's Realtime API, over a websocket."""

import asyncio
import json
import os
import time
from collections.abc import AsyncGenerator, Iterable
from typing import Any
from urllib.parse import urlencode

from typing_extensions import Unpack

from ...._base.extras import needs_extra
from ....types.content import Messages
from ....types.tools import ToolSpec
from ...types.content import BidiContentBlock
from ...types.events import BidiOutputEvent, BidiToolUseBlocksEvent
from .._content import Json, to_base64, unreadable_call_result
from .._provider import Connection, ProviderModel
from ..configs import ConnectionConfig, ModelConfig
from ..model import ConnectionTimeoutError
from . import _requests
from ._floor import Floor
from ._replies import Replies
from ._requests import DEFAULT_SAMPLE_RATE as DEFAULT_SAMPLE_RATE

with needs_extra("bidi-openai"):
    import websockets

OPENAI_REALTIME_URL = "wss://api.openai.com/v1/realtime"
OPENAI_MAX_TIMEOUT_S = 3000
_RESTART_MARGIN_S = 300


class OpenAIRealtimeModel(ProviderModel[Connection]):
    """Speech or text in, speech or text out. The server detects when the user has finished speaking.

    Args:
        transcription_model_id: The model that writes down the user's speech. With None, the speech stays out of
            the history.
        api_key: Defaults to `OPENAI_API_KEY`.
        organization: Defaults to `OPENAI_ORGANIZATION`.
        project: Defaults to `OPENAI_PROJECT`.
        timeout_s: The greatest age of a connection, at most 3000. A restart is scheduled 300 seconds earlier.
        voice: The name of the voice that the model speaks with.
        **model_config: `model_id`, which is required, and `connection` and `params`. The `params` are merged over
            the session settings at every depth.

    Raises:
        ValueError: If there is no API key, or a setting is invalid.
    """

    _provider = "OpenAI Realtime"
    _answers_empty_message = True

    def __init__(
        self,
        *,
        transcription_model_id: str | None,
        api_key: str | None = None,
        organization: str | None = None,
        project: str | None = None,
        timeout_s: int = OPENAI_MAX_TIMEOUT_S,
        voice: str = "alloy",
        **model_config: Unpack[ModelConfig],
    ) -> None:
        self.api_key = api_key or os.environ.get("OPENAI_API_KEY")
        self.organization = organization or os.environ.get("OPENAI_ORGANIZATION")
        self.project = project or os.environ.get("OPENAI_PROJECT")
        self.timeout_s = timeout_s
        if not self.api_key:
            raise ValueError("OpenAI Realtime needs an API key: pass api_key, or set OPENAI_API_KEY")
        if timeout_s > OPENAI_MAX_TIMEOUT_S:
            raise ValueError(f"timeout_s can be at most {OPENAI_MAX_TIMEOUT_S}, not {timeout_s}")
        self._voice = voice
        self._transcriber = transcription_model_id
        timing = ConnectionConfig(restart_after_s=timeout_s - _RESTART_MARGIN_S)
        super().__init__(model_config, timing, input_rate=DEFAULT_SAMPLE_RATE, output_rate=DEFAULT_SAMPLE_RATE)

    def _check_params(self, params: dict[str, Any]) -> None:
        _requests.session_settings(self._voice, self._transcriber, params)

    async def _connect(
        self, system_prompt: str | None, tools: list[ToolSpec], messages: Messages, options: dict[str, Any]
    ) -> Connection:
        session = _requests.session_settings(self._voice, self._transcriber, self._params, system_prompt, tools)
        _requests.require_turn_detection(session)
        history = [*_requests.history_items(messages)]
        headers = {
            "Authorization": f"Bearer {self.api_key}",
            "OpenAI-Organization": self.organization,
            "OpenAI-Project": self.project,
        }
        socket = await websockets.connect(
            f"{OPENAI_REALTIME_URL}?{urlencode({'model': self.model_id})}",
            additional_headers={name: value for name, value in headers.items() if value},
            max_size=None,  # The server echoes each item, images included.
        )
        transcribes = bool(session["audio"]["input"].get("transcription"))
        connection = _RealtimeConnection(socket, self.timeout_s, transcribes)
        try:
            await connection.send_request({"type": "session.update", "session": session})
            await connection.add_items(history)
        except BaseException:
            await connection.close()
            raise
        return connection


class _RealtimeConnection(Connection):
    def __init__(self, socket: websockets.ClientConnection, timeout_s: float, transcribes: bool) -> None:
        self.id = str(socket.id)
        self._socket = socket
        self._deadline = time.monotonic() + timeout_s
        self._floor = Floor()
        self._replies = Replies(transcribes)

    async def send_request(self, request: Json) -> None:
        await self._socket.send(json.dumps(request))

    async def add_items(self, items: Iterable[Json]) -> None:
        for item in items:
            await self.send_request({"type": "conversation.item.create", "item": item})

    async def send_audio(self, audio: bytes) -> None:
        await self.send_request({"type": "input_audio_buffer.append", "audio": to_base64(audio)})

    async def send_message(self, blocks: list[BidiContentBlock]) -> None:
        await self.add_items([*_requests.items_of("user", (block.to_dict() for block in blocks))])
        self._floor.wanted = True
        await self._request_response()

    async def events(self) -> AsyncGenerator[BidiOutputEvent, None]:
        while True:
            for event in await self._handle_reply():
                yield event

    async def close(self) -> None:
        await self._socket.close()

    async def _handle_reply(self) -> list[BidiOutputEvent]:
        """Wait for one reply of the server, and send the requests that it makes due."""
        reply = json.loads(await self._next_frame())
        self._floor.follow(reply)
        events = [*self._replies.translate(reply)]
        while self._replies.unreadable_calls:
            result = unreadable_call_result(self._replies.unreadable_calls.pop(0))
            await self.add_items([_requests.call_output(result.tool_use_id, result.content)])
            self._floor.wanted = True
        if any(isinstance(event, BidiToolUseBlocksEvent) for event in events):
            self._floor.wanted = False  # The results will ask for one.
        await self._request_response()
        return events

    async def _next_frame(self) -> str | bytes:
        # Not wait_for: before Python 3.12 it swallows a cancel that coincides with a frame, and `stop` would hang.
        frame = asyncio.ensure_future(self._socket.recv())
        try:
            if (await asyncio.wait([frame], timeout=self._deadline - time.monotonic()))[0]:
                return frame.result()
        finally:
            if not frame.cancel() and not frame.cancelled():
                frame.exception()  # Marks as seen a failure that nobody waits for any more.
        raise ConnectionTimeoutError("The OpenAI Realtime connection has reached its timeout_s")

    async def _request_response(self) -> None:
        if request := self._floor.request():
            await self.send_request(request)
