"""One bidirectional stream to Bedrock, through the AWS SDK."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine
from typing import Any

from ...._base.extras import needs_extra
from ...._base.product import NAME
from ....types.tools import ToolResultBlock
from ...types.content import BidiContentBlock
from ...types.events import BidiOutputEvent
from .._content import Json, unreadable_call_result
from .._inbox import Inbox
from .._provider import Connection
from ..model import ConnectionTimeoutError
from .replies import Replies
from .requests import Requests

with needs_extra("bidi"):
    from aws_sdk_bedrock_runtime import models as shapes
    from aws_sdk_bedrock_runtime.client import AsyncBedrockRuntimeClient
    from aws_sdk_bedrock_runtime.config import AsyncBedrockRuntimeConfig

    from .transport import Transport

_CLOSE_SECONDS = 2
# Bedrock reports some expired streams as a validation error with this text.
_EXPIRED = "InternalErrorCode=531"


async def open_connection(
    model_id: str, region: str, credentials: Any, requests: Requests, opening: list[Json]
) -> Connection:
    """Start a stream and send its opening events. A refusal may come only later, from `events`."""
    config = await AsyncBedrockRuntimeConfig.resolve(
        transport=Transport(),
        region=region,
        user_agent_extra=NAME,
        aws_access_key_id=credentials.access_key,
        aws_secret_access_key=credentials.secret_key,
        aws_session_token=credentials.token,
    )
    client = AsyncBedrockRuntimeClient(config=config)
    operation = shapes.InvokeModelWithBidirectionalStreamOperationInput(model_id=model_id)
    connection = NovaConnection(client, await client.invoke_model_with_bidirectional_stream(operation), requests)
    try:
        await connection.send_events(opening)
    except BaseException:
        await connection.close()
        raise
    return connection


class NovaConnection(Connection):
    def __init__(self, client: Any, stream: Any, requests: Requests) -> None:
        self.id = requests.prompt_name
        self._client = client
        self._stream = stream
        self._requests = requests
        self._replies = Replies(requests.audio["output"])
        self._inbox = Inbox(self._read(), "Nova Sonic")
        self._writing = asyncio.Lock()
        self._writes: set[asyncio.Task[None]] = set()
        self._closing = False

    def expects_result(self, tool_use_id: str) -> bool:
        return tool_use_id in self._replies.open_calls

    @property
    def interruptible(self) -> bool:
        return self._replies.responding

    async def send_audio(self, audio: bytes) -> None:
        await self.send_events(self._requests.speech(audio))

    async def send_message(self, blocks: list[BidiContentBlock]) -> None:
        events = self._requests.message(blocks)
        self._replies.open_calls -= {block.tool_use_id for block in blocks if isinstance(block, ToolResultBlock)}
        await self.send_events(events)

    async def send_events(self, events: list[Json]) -> None:
        if not self._inbox.task.done():
            await self._while_open(self._write(events))
        # After a timeout the agent restarts, and the next connection gets any message from the history.
        restarting = self._closing or isinstance(self._inbox.error, ConnectionTimeoutError)
        if self._inbox.task.done() and not restarting:
            raise self._inbox.error

    async def events(self) -> AsyncGenerator[BidiOutputEvent, None]:
        while True:
            for event in self._replies.translate(await self._inbox.next() or {}):
                yield event
            while self._replies.unreadable_calls:
                await self.send_message([unreadable_call_result(self._replies.unreadable_calls.pop(0))])

    async def close(self) -> None:
        self._closing = True
        try:
            if not self._inbox.task.done():
                self._start_write(self._end_session())
                await self._inbox.finish(_CLOSE_SECONDS)
        finally:
            for write in self._writes:
                write.cancel()
            await asyncio.gather(*self._writes, return_exceptions=True)
            await self._client.close()
            # Closing the client ends the pending read. Cancelling it first makes the CRT library print an error.
            await self._inbox.finish(_CLOSE_SECONDS)
            await self._inbox.close()

    async def _while_open(self, work: Coroutine[Any, Any, None]) -> None:
        """Wait for a write, or for the end of the stream: the SDK blocks for ever on a stream that has ended.

        The write goes on if the caller is cancelled, because half a piece of content would end the session.
        """
        write = self._start_write(work)
        await asyncio.wait([write, self._inbox.task], return_when=asyncio.FIRST_COMPLETED)
        if write.done() and not write.cancelled():
            write.result()

    def _start_write(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        write = asyncio.create_task(work)
        self._writes.add(write)
        write.add_done_callback(self._writes.discard)
        return write

    async def _write(self, events: list[Json]) -> None:
        async with self._writing:
            for event in events:
                part = shapes.BidirectionalInputPayloadPart(bytes_=json.dumps({"event": event}).encode())
                await self._stream.input_stream.send(shapes.InvokeModelWithBidirectionalStreamInputChunk(value=part))

    async def _end_session(self) -> None:
        await self._write(self._requests.closing())
        await self._stream.input_stream.close()

    async def _read(self) -> AsyncIterator[Json]:
        try:
            _, output = await self._stream.await_output()
            while (chunk := await output.receive()) is not None:
                if isinstance(chunk, shapes.InvokeModelWithBidirectionalStreamOutputChunk):
                    yield json.loads(chunk.value.bytes_)["event"]
        except (shapes.ModelTimeoutException, shapes.ValidationException) as error:
            if isinstance(error, shapes.ModelTimeoutException) or _EXPIRED in error.message:
                raise ConnectionTimeoutError(error.message) from error
            raise
