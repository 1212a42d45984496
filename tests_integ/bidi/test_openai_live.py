"""OpenAI Live, through the openai SDK and a loopback websocket."""

import asyncio
import json

import pytest
import websockets

from strands import tool
from strands.bidi import BidiAgent, models
from strands.types.exceptions import ModelThrottledException
from tests_integ.bidi.helpers import SPEECH, Bank, kinds, message, said, until

pytest.importorskip("openai.resources.live", reason="needs the bidi-openai-live extra")

PAUSE = "strands.bidi.models.openai._live.replies.PAUSE_SECONDS"
BACKEND = {"type": "responses", "model_id": "backend"}


class LiveServer:
    def __init__(self):
        self.sockets = []
        self.sessions = []
        self.closed = []
        self.refuses = lambda path: False
        self.url = ""
        self._requests = asyncio.Queue()

    async def serve(self, socket):
        self.sockets.append(socket)
        self.sessions.append(json.loads(await socket.recv())["session"])
        session = {"id": f"s{len(self.sockets)}", "model": "live"}
        if self.refuses(socket.request.path):
            return await self.say("error", error={"code": "refused", "message": "no such session"})
        await self.say("session.started", session=session)
        async for frame in socket:
            request = json.loads(frame)
            if request["type"] == "session.close":
                self.closed.append(session["id"])
                await self.say("session.closed", reason="close_requested", session=session)
            else:
                self._requests.put_nowait(request)

    async def heard(self):
        """Wait for a request for a response, and return the requests before it."""
        requests = []
        while (request := await self._requests.get())["type"] != "response.create":
            requests.append(request)
        return requests

    async def say(self, kind, **fields):
        await self.sockets[-1].send(json.dumps({"type": kind, **fields}))

    async def backend(self, kind, **fields):
        await self.say("response.event", delegation_id="d", event={"type": f"response.{kind}", **fields})

    async def call(self, *calls, ending="completed", **response):
        await self.backend("created", response={"id": "r"})
        for n, (name, arguments) in enumerate(calls):
            item = {"type": "function_call", "call_id": f"c{n}", "name": name, "arguments": arguments}
            await self.backend("output_item.done", item=item)
        await self.backend(ending, response={"id": "r", **response})

    def agent(self, model=None, **options):
        client = {"api_key": "key", "base_url": self.url}
        settings = {"model_id": "live", "delegation_config": BACKEND, "client_args": client} | (model or {})
        return BidiAgent(models.OpenAILiveModel(**settings), **options)


@pytest.fixture
async def live(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = LiveServer()
    async with websockets.serve(server.serve, "127.0.0.1", 0) as listener:
        server.url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/v1"
        yield server


async def test_the_session_and_each_kind_of_input(live):
    model = {
        "voice": "cedar",
        "audio_config": {"sample_rate": 16000},
        "delegation_config": BACKEND | {"system_prompt": "Think.", "reasoning": {"effort": "low"}},
        "params": {"speech_eagerness": "low"},
    }
    history = [message(role, str(n)) for n in range(100) for role in ("user", "assistant")]
    async with live.agent(model, system_prompt="Talk.", tools=[Bank().pay], messages=history) as agent:
        await agent.send(SPEECH)
        await agent.send(["Look.", {"image": {"format": "png", "source": {"bytes": b"png"}}}])
        speech, typed = await live.heard()

    assert speech == {"type": "session.input_audio.append", "audio": "AQI="}
    assert typed["item"]["content"] == [
        {"type": "input_text", "text": "Look."},
        {"type": "input_image", "image_url": "data:image/png;base64,cG5n", "detail": "auto"},
    ]
    [session] = live.sessions
    assert len(session["input"]) == 128
    assert session.pop("input")[-1] == {"role": "assistant", "content": [{"type": "output_text", "text": "99"}]}
    assert [(spec["name"], spec["strict"]) for spec in session["delegation"]["responses"].pop("tools")] == [
        ("pay", False)
    ]
    assert session == {
        "model": "live",
        "store": True,
        "instructions": "Talk.",
        "speech_eagerness": "low",
        "audio": {"format": {"type": "audio/pcm", "rate": 16000}, "output": {"voice": "cedar"}},
        "delegation": {
            "type": "responses",
            "responses": {"model": "backend", "instructions": "Think.", "reasoning": {"effort": "low"}},
        },
    }
    assert live.sockets[0].request.headers["Authorization"] == "Bearer key"
    assert live.closed == ["s1"]


async def test_fragments_of_two_speakers_are_joined_into_a_message_each(live, monkeypatch):
    monkeypatch.setattr(PAUSE, 1000)
    async with live.agent() as agent:
        for side, words in [("input", "Good"), ("output", "Mm"), ("input", " day"), ("output", "-hm")]:
            await live.say(f"session.{side}_transcript.delta", delta=words)
        await live.say("session.output_audio.delta", delta="AQI=")
        await live.say("session.closed", reason="close_requested", session={"id": "s1"})
        events = [event async for event in agent.receive()]
    assert said(agent) == [("user", "Good day"), ("assistant", "Mm-hm")]
    assert kinds(events)[-3:] == ["transcript_block", "response_stop", "connection_stop"]
    assert events[0].connection_id == "s1"


async def test_a_pause_ends_the_response_but_not_while_the_backend_works(live, monkeypatch):
    monkeypatch.setattr(PAUSE, 0.01)
    async with live.agent() as agent:
        await live.backend("created", response={"id": "r"})
        await live.say("session.output_transcript.delta", delta="One moment.")
        await until(agent, "transcript_block")
        await live.backend("output_text.delta", item_id="i", content_index=0, delta="42")
        await live.backend("output_text.done", item_id="i", content_index=0, text="42")
        await live.backend("completed", response={"usage": {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}})
        events = await until(agent)
    assert kinds(events) == ["text_start", "text_delta", "text_stop", "text_block", "usage", "response_stop"]
    assert said(agent) == [("assistant", "One moment."), ("assistant", "42")]


async def test_the_backend_goes_on_only_when_every_call_has_its_result(live):
    @tool
    def scan() -> dict:
        """Scan a page."""
        image = {"format": "png", "source": {"bytes": b"png"}}
        document = {"format": "pdf", "name": "page", "source": {"bytes": b"pdf"}}
        return {"status": "success", "content": [{"json": {"n": 1}}, {"image": image}, {"document": document}]}

    bank = Bank(held=True)
    async with live.agent(tools=[bank.pay, scan]) as agent:
        await live.call(("pay", '{"amount": 5}'), ("scan", "{}"), ("pay", '{"amo'))
        await bank.started.wait()
        await agent.send("Well?")
        bank.release.set()
        outputs = {request["item"].get("call_id"): request["item"].get("output") for request in await live.heard()}

    assert outputs.keys() == {"c0", "c1", "c2", None}
    assert [part["text"] for part in outputs["c0"]] == ['{"status": "success"}', "paid 5"]
    assert outputs["c1"][1:] == [
        {"type": "input_text", "text": '{"n": 1}'},
        {"type": "input_image", "image_url": "data:image/png;base64,cG5n"},
        {"type": "input_file", "filename": "page.pdf", "file_data": "data:application/pdf;base64,cGRm"},
    ]
    assert "did not run" in outputs["c2"][1]["text"]
    assert bank.paid == [5]


@pytest.mark.parametrize(
    "ending, response, error",
    [
        ("failed", {"error": {"code": "rate_limit_exceeded", "message": "slow"}}, ModelThrottledException),
        ("incomplete", {"incomplete_details": {"reason": "max_output_tokens"}}, RuntimeError),
    ],
)
async def test_the_calls_of_a_failed_backend_response_do_not_run(live, ending, response, error):
    bank = Bank()
    async with live.agent(tools=[bank.pay]) as agent:
        await live.call(("pay", '{"amount": 5}'), ending=ending, **response)
        with pytest.raises(error, match="slow|max_output_tokens"):
            await until(agent, "connection_stop")
    assert not bank.started.is_set()


@pytest.mark.parametrize("way", ["fork", "refused fork", "not stored"])
async def test_a_restart_during_a_call(live, way):
    bank = Bank(held=True)
    live.refuses = lambda path: way == "refused fork" and "fork" in path
    model = {"connection": {"auto_restart": True}, "params": {"store": way != "not stored"}}
    async with live.agent(model, tools=[bank.pay]) as agent:
        await live.call(("pay", '{"amount": 5}'))
        await live.say("session.closed", reason="expired")
        await until(agent, "connection_restart")
        await until(agent, "connection_start")
        bank.release.set()
        [result] = await live.heard()
    assert "paid 5" in json.dumps(result)
    assert result["item"]["type"] == ("function_call_output" if way == "fork" else "message")
    assert live.sockets[-1].request.path == "/v1/live/sessions" + ("/s1/fork" if way == "fork" else "")
    assert len(live.sockets) == (3 if way == "refused fork" else 2)


@pytest.mark.parametrize("reason, error", [("expired", models.ConnectionTimeoutError), ("content", ConnectionError)])
async def test_the_end_of_a_session_raises_by_default(live, reason, error):
    async with live.agent() as agent:
        await live.say("session.closed", reason=reason)
        with pytest.raises(error, match=reason):
            await until(agent)


async def test_bad_settings(live):
    live.refuses = lambda path: True
    with pytest.raises(RuntimeError, match="no such session"):
        await live.agent().start()
    for settings, complaint in [
        ({"delegation_config": {"type": "responses"}}, "model_id"),
        ({"audio_config": {"sample_rate": 8000}}, "8000"),
        ({"params": {"audio": {"format": {"type": "audio/pcmu"}}}}, "PCM"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            live.agent(settings)
