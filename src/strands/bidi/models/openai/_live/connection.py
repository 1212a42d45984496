"""One websocket to OpenAI Live, through the SDK's connection."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from ....._base.extras import needs_extra
from .....types.tools import ToolResultBlock
from ....types.content import BidiContentBlock
from ....types.events import BidiOutputEvent
from ..._content import Json, to_base64, unreadable_call_result
from ..._inbox import Inbox
from ..._provider import Connection
from ...configs import AudioStreamConfig
from . import requests
from .replies import Replies, raise_error

with needs_extra("bidi-openai-live"):
    from websockets import ConnectionClosed

_CLOSE_SECONDS = 5


class LiveConnection(Connection):
    """A session. Its `id` is the server's, and is known once `start_session` has returned."""

    def __init__(self, socket: Any, audio: AudioStreamConfig, *, open_calls: set[str]) -> None:
        self.id = ""
        self._socket = socket
        self._replies = Replies(audio, open_calls)
        self._inbox = Inbox(self._read(), "OpenAI Live")
        self._sending = asyncio.Lock()

    async def start_session(self, settings: Json) -> None:
        """Start the session and wait for the server to accept it, since it takes nothing else before."""
        try:
            await self._socket.session.start(session=settings)
            while not self.id:
                reply = await self._inbox.next() or {}
                if reply.get("type") == "error":
                    raise_error(reply["error"])
                if reply.get("type") == "session.started":
                    self.id = reply["session"]["id"]
        except BaseException:
            await self.close()
            raise

    def expects_result(self, tool_use_id: str) -> bool:
        return tool_use_id in self._replies.open_calls

    async def send_audio(self, audio: bytes) -> None:
        # After the session's end, `events` gives the reason or starts a restart. A microphone must not preempt it.
        if not self._inbox.task.done():
            await self._socket.session.input_audio.append(audio=to_base64(audio))

    async def send_message(self, blocks: list[BidiContentBlock]) -> None:
        items = requests.items(blocks)
        async with self._sending:
            for item in items:
                await self._socket.response.item.create(item=item)
            self._replies.open_calls -= {block.tool_use_id for block in blocks if isinstance(block, ToolResultBlock)}
            # The backend cannot go on while a call has no result. The last result asks for the response.
            if not self._replies.open_calls:
                await self._socket.response.create()

    async def events(self) -> AsyncGenerator[BidiOutputEvent, None]:
        while True:
            reply = await self._inbox.next(self._replies.seconds_to_pause()) or {}
            for event in [*self._replies.translate(reply), *self._replies.close_paused()]:
                yield event
            if reply.get("type") == "session.closed":
                return
            while self._replies.unreadable_calls:
                await self.send_message([unreadable_call_result(self._replies.unreadable_calls.pop(0))])

    async def close(self) -> None:
        try:
            if self.id and not self._inbox.task.done():
                # The server stores the session before it confirms, and a fork needs the stored session.
                with contextlib.suppress(ConnectionClosed):
                    await self._socket.session.close()
                    await self._inbox.finish(_CLOSE_SECONDS)
        finally:
            await self._inbox.close()
            await self._socket.close()

    async def _read(self) -> AsyncIterator[Json]:
        while True:
            reply = json.loads(await self._socket.recv_bytes())
            yield reply
            if reply.get("type") == "session.closed":
                return
