"""One message at a time for each task."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.types import Message, MessageSendParams, Task

from .executor import StrandsA2AExecutor, busy_error


class RequestHandler(DefaultRequestHandler):
    """The SDK would let a second request read the first one's events, and store each of them twice."""

    def __init__(self, executor: StrandsA2AExecutor, *stores: Any) -> None:
        super().__init__(executor, *stores)
        self._executor = executor
        self._addressed: set[str | None] = set()

    async def on_message_send(
        self, params: MessageSendParams, context: ServerCallContext | None = None
    ) -> Message | Task:
        with self._alone_with(params.message.task_id):
            return await super().on_message_send(params, context)

    async def on_message_send_stream(
        self, params: MessageSendParams, context: ServerCallContext | None = None
    ) -> AsyncGenerator[Event, None]:
        with self._alone_with(params.message.task_id):
            async with aclosing(super().on_message_send_stream(params, context)) as events:
                async for event in events:
                    yield event

    @contextmanager
    def _alone_with(self, task_id: str | None) -> Iterator[None]:
        # The work outlives a request whose client has gone.
        if task_id is not None and (task_id in self._addressed or self._executor.is_working_on(task_id)):
            raise busy_error()
        self._addressed.add(task_id)
        try:
            yield
        finally:
            self._addressed.discard(task_id)
