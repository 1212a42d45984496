"""One websocket to Gemini Live, through the SDK's session."""

import uuid
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from typing import Any

from ....types.tools import ToolResultBlock
from ...types.content import BidiContentBlock
from ...types.events import BidiOutputEvent
from .._content import Json, result_object
from .._provider import Connection
from ..model import ConnectionTimeoutError
from . import requests
from .replies import Replies


class GeminiConnection(Connection):
    """A session of the SDK.

    Attributes:
        handle: The newest token with which another connection can resume the session.
        replies: What the server has said so far.
    """

    def __init__(
        self, session: Any, opened: AsyncExitStack, replies: Replies, input_rate: int, handle: str | None
    ) -> None:
        self.id = str(uuid.uuid4())
        self.handle = handle
        self.replies = replies
        self._session = session
        self._opened = opened
        self._audio_type = f"audio/pcm;rate={input_rate}"

    def expects_result(self, tool_use_id: str) -> bool:
        return tool_use_id in self.replies.open_calls

    @property
    def interruptible(self) -> bool:
        return self.replies.responding

    async def send_audio(self, audio: bytes) -> None:
        await self._session.send_realtime_input(audio={"mime_type": self._audio_type, "data": audio})

    async def send_message(self, blocks: list[BidiContentBlock]) -> None:
        parts = [requests.part(block) for block in blocks if not isinstance(block, ToolResultBlock)]
        results = [self._function_response(block) for block in blocks if isinstance(block, ToolResultBlock)]
        if results:
            await self._session.send_tool_response(function_responses=results)
        if parts:
            await self._session.send_client_content(turns={"role": "user", "parts": parts}, turn_complete=True)

    async def events(self) -> AsyncGenerator[BidiOutputEvent, None]:
        while True:
            # The SDK's iterator ends with each turn, and raises when the websocket closes.
            async for message in self._session.receive():
                reply = message.model_dump(exclude_none=True)
                update = reply.get("session_resumption_update", {})
                if update.get("resumable") and update.get("new_handle"):
                    self.handle = update["new_handle"]
                for event in self.replies.translate(reply):
                    yield event
                if "go_away" in reply:
                    raise ConnectionTimeoutError(
                        "Gemini Live is about to end the connection", live_session_handle=self.handle
                    )

    async def close(self) -> None:
        await self._opened.aclose()

    def _function_response(self, result: ToolResultBlock) -> Json:
        name = self.replies.open_calls.pop(result.tool_use_id)
        return {"id": result.tool_use_id, "name": name, "response": result_object(result)}
