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
from ...types.content import BidiContentDelta, BidiMessage
from ...types.events import BidiConnectionStartEvent, BidiOutputEvent, BidiToolUseBlocksEvent
from ...types.media import AudioDelta
from ..configs import AudioConfig, AudioStreamConfig, ConnectionConfig, ModelConfig, ModelUpdateConfig
from ..model import AudioCapable, BidiModel, ConnectionTimeoutError
from . import _requests
from ._floor import Floor
from ._replies import Replies
from ._requests import DEFAULT_SAMPLE_RATE as DEFAULT_SAMPLE_RATE
from ._requests import Json

with needs_extra("bidi-openai"):
    import websockets

OPENAI_REALTIME_URL = "wss://api.openai.com/v1/realtime"
OPENAI_MAX_TIMEOUT_S = 3000
_RESTART_MARGIN_S = 300
_UNREADABLE = [{"text": "The tool did not run, because its arguments were not a complete JSON object."}]


class OpenAIRealtimeModel(BidiModel, AudioCapable):
    """Speech or text in, speech or text out. The server detects when the user has finished speaking.

    `transcription_model_id` writes down the user's speech; with None it stays out of the history. `params` are
    merged into the session's settings. The key, organization and project default to their `OPENAI_*` variables.
    """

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
        self._voice, self._transcriber = voice, transcription_model_id
        self._link: _Link | None = None
        timing = ConnectionConfig(restart_after_s=timeout_s - _RESTART_MARGIN_S)
        self._config = ModelConfig(model_id="", params={})
        model_config["connection"] = timing | (model_config.get("connection") or {})
        self.update_config(**model_config)

    def get_config(self) -> ModelConfig:
        return self._config

    def update_config(self, **model_config: Unpack[ModelUpdateConfig]) -> None:  # type: ignore[override]
        """Change settings, from the next connection on."""
        changed: Json = {**self._config, **model_config}
        if not (isinstance(changed["model_id"], str) and changed["model_id"]):
            raise ValueError('model_id must be a non-empty string, such as "gpt-realtime"')
        _requests.session_settings(self._voice, self._transcriber, changed["params"] or {})
        self._config.update(model_config)

    def get_audio_config(self) -> AudioConfig:
        pcm = AudioStreamConfig(sample_rate=DEFAULT_SAMPLE_RATE, channels=1, format="pcm")
        return AudioConfig(input=pcm, output=pcm.copy())

    async def start(
        self,
        system_prompt: str | None = None,
        tools: list[ToolSpec] | None = None,
        messages: Messages | None = None,
        **kwargs: Any,
    ) -> None:
        if self._link is not None:
            raise RuntimeError("model already started: stop it first, or give each agent a model of its own")
        params = self._config.get("params") or {}
        session = _requests.session_settings(self._voice, self._transcriber, params, system_prompt, tools or ())
        _requests.require_turn_detection(session)
        history = [*_requests.history_items(messages or [])]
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
        self._link = link = _Link(socket, self.timeout_s, bool(session["audio"]["input"].get("transcription")))
        try:
            await link.say({"type": "session.update", "session": session})
            await link.add(history)
        except BaseException:
            await self.stop()
            raise

    async def send(self, content: BidiMessage | BidiContentDelta) -> None:
        link = self._connected()
        if isinstance(content, AudioDelta):
            if content.format != "pcm":
                raise ValueError(f"OpenAI Realtime takes pcm audio, not {content.format}; decode it first")
            await link.say({"type": "input_audio_buffer.append", "audio": _requests.encoded(vars(content))})
        elif isinstance(content, BidiMessage):
            await link.ask([*_requests.items_of("user", (block.to_dict() for block in content.content))])
        else:
            raise ValueError(
                f"content not supported: send a BidiMessage or an AudioDelta, not {type(content).__name__}"
            )

    async def receive(self) -> AsyncGenerator[BidiOutputEvent, None]:
        link = self._connected()
        yield BidiConnectionStartEvent(link.name, self.model_id)
        try:
            while True:
                for event in await link.listen():
                    yield event
        except websockets.ConnectionClosed:
            if self._link is link:  # Not closed by us.
                raise

    async def stop(self) -> None:
        link, self._link = self._link, None
        if link is not None:
            await link.socket.close()

    async def restart(
        self,
        system_prompt: str | None = None,
        tools: list[ToolSpec] | None = None,
        messages: Messages | None = None,
        **restart_kwargs: Any,
    ) -> None:
        """Connect anew and retell the history, since the server cannot resume a session."""
        await self.stop()
        await self.start(system_prompt, tools, messages, **restart_kwargs)

    def _connected(self) -> "_Link":
        if self._link is None:
            raise RuntimeError("model not started: call start() first")
        return self._link


class _Link:
    """One connection, and all that is forgotten with it."""

    def __init__(self, socket: websockets.ClientConnection, timeout_s: float, transcribes: bool) -> None:
        self.socket = socket
        self.name = str(socket.id)
        self._deadline = time.monotonic() + timeout_s
        self._floor = Floor()
        self._replies = Replies(transcribes)

    async def say(self, request: Json) -> None:
        await self.socket.send(json.dumps(request))

    async def add(self, items: Iterable[Json]) -> None:
        for item in items:
            await self.say({"type": "conversation.item.create", "item": item})

    async def ask(self, items: Iterable[Json]) -> None:
        """Add items, and have the model respond as soon as it can."""
        await self.add(items)
        self._floor.wanted = True
        await self._request_response()

    async def listen(self) -> list[BidiOutputEvent]:
        """Wait for one reply of the server, and do what it makes due."""
        reply = json.loads(await self._next_frame())
        self._floor.follow(reply)
        events = [*self._replies.translate(reply)]
        while self._replies.unreadable_calls:
            await self.add([_requests.call_output(self._replies.unreadable_calls.pop(0), _UNREADABLE)])
            self._floor.wanted = True
        if any(isinstance(event, BidiToolUseBlocksEvent) for event in events):
            self._floor.wanted = False  # The results will ask for one.
        await self._request_response()
        return events

    async def _next_frame(self) -> str | bytes:
        # Not wait_for: before Python 3.12 it swallows a cancel that coincides with a frame, and `stop` would hang.
        frame = asyncio.ensure_future(self.socket.recv())
        try:
            if (await asyncio.wait([frame], timeout=self._deadline - time.monotonic()))[0]:
                return frame.result()
        finally:
            if not frame.cancel() and not frame.cancelled():
                frame.exception()  # Marks as seen a failure that nobody waits for any more.
        raise ConnectionTimeoutError("The OpenAI Realtime connection has reached its timeout_s")

    async def _request_response(self) -> None:
        if request := self._floor.request():
            await self.say(request)
