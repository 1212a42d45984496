"""A loopback websocket that a test drives, in the place of OpenAI's Realtime server."""

import asyncio
import json

import pytest
import websockets

from strands.bidi import BidiAgent
from strands.bidi.models import OpenAIRealtimeModel
from tests_integ.bidi import helpers


class RealtimeServer:
    def __init__(self):
        self.sockets = []
        self._requests = asyncio.Queue()

    async def serve(self, socket):
        self.sockets.append(socket)
        async for request in socket:
            self._requests.put_nowait(json.loads(request))

    async def heard(self, last="response.create"):
        """Wait for a request of one type, and return it with those that came before it."""
        requests = [await self._requests.get()]
        while requests[-1]["type"] != last:
            requests.append(await self._requests.get())
        return requests

    async def items(self):
        """The conversation items up to the next request for a response."""
        return [request["item"] for request in await self.heard() if "item" in request]

    async def say(self, kind, **fields):
        await self.sockets[-1].send(json.dumps({"type": kind, **fields}))

    async def begin(self, **streams):
        await self.say("response.created", response={"id": "r"})
        for stream, deltas in streams.items():
            for delta in deltas:
                await self.say(f"response.output_{stream}.delta", response_id="r", item_id="i", delta=delta)

    async def finish(self, calls=(), **fields):
        output = [
            {"type": "function_call", "status": "completed", "call_id": f"c{n}", "name": name, "arguments": arguments}
            for n, (name, arguments) in enumerate(calls)
        ]
        await self.say("response.done", response={"id": "r", "status": "completed", "output": output, **fields})

    async def respond(self, calls=(), **streams):
        await self.begin(**streams)
        await self.finish(calls)

    @staticmethod
    def agent(model=None, **options):
        settings = {"model_id": "gpt-realtime", "api_key": "key", "transcription_model_id": "whisper-1"}
        return BidiAgent(OpenAIRealtimeModel(**settings | (model or {})), **options)

    until = staticmethod(helpers.until)


@pytest.fixture
async def server(monkeypatch):
    script = RealtimeServer()
    async with websockets.serve(script.serve, "127.0.0.1", 0) as listener:
        url = f"ws://127.0.0.1:{listener.sockets[0].getsockname()[1]}/realtime"
        monkeypatch.setattr("strands.bidi.models.openai.realtime.OPENAI_REALTIME_URL", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield script
