"""Gemini Live, through the google-genai SDK and a loopback websocket."""

import asyncio
import json
import ssl
from typing import Literal

import pydantic
import pydantic.alias_generators
import pytest
import websockets

from strands import tool
from strands.bidi import BidiAgent, models
from tests_integ.bidi.helpers import SPEECH, Bank, kinds, message, said, until
from tests_integ.bidi.tls import server_context

genai = pytest.importorskip("google.genai", minversion="2", reason="needs the bidi-google extra")

AUDIO = {"parts": [{"inlineData": {"mimeType": "audio/pcm;rate=24000", "data": "+/8="}}]}


def camel_case(value):
    """The service reads both spellings of a field, and the SDK sends a mixture."""
    if isinstance(value, dict):
        return {pydantic.alias_generators.to_camel(key): camel_case(item) for key, item in value.items()}
    return [camel_case(item) for item in value] if isinstance(value, list) else value


class GeminiServer:
    def __init__(self):
        self.sockets = []
        self.setups = []
        self.client_args = {}
        self._requests = asyncio.Queue()

    async def serve(self, socket):
        setup = camel_case(json.loads(await socket.recv()))["setup"]
        self.setups.append(setup)
        if setup["sessionResumption"].get("handle") == "stale":
            return await socket.close(1008, "session not found")
        self.sockets.append(socket)
        await self.say(setupComplete={})
        async for request in socket:
            self._requests.put_nowait(camel_case(json.loads(request)))

    async def heard(self):
        return await self._requests.get()

    async def say(self, **reply):
        await self.sockets[-1].send(json.dumps(reply))

    async def content(self, *contents):
        for content in contents:
            await self.say(serverContent=content)

    async def call(self):
        await self.say(toolCall={"functionCalls": [{"id": "call-1", "name": "pay", "args": {"amount": 5}}]})

    def agent(self, model=None, **options):
        settings = {"model_id": "gemini-live", "client_args": self.client_args} | (model or {})
        return BidiAgent(models.GoogleGeminiLiveModel(**settings), **options)


@pytest.fixture
async def gemini(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    context, certificate = server_context(tmp_path)
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.load_verify_locations(cadata=certificate.decode())
    server = GeminiServer()
    async with websockets.serve(server.serve, "127.0.0.1", 0, ssl=context) as listener:
        options = {
            "base_url": f"https://127.0.0.1:{listener.sockets[0].getsockname()[1]}",
            "client_args": {"verify": trusting},
            "async_client_args": {"ssl": trusting, "verify": trusting},
        }
        server.client_args = {"api_key": "key", "http_options": options}
        yield server


class Address(pydantic.BaseModel):
    city: str
    floor: Literal[1, 2]
    weight: int = pydantic.Field(gt=0)
    forward: "Address | None" = None


@tool
def ship(to: Address) -> str:
    """Ship a parcel."""
    return to.city


async def test_the_setup_and_each_kind_of_input(gemini):
    model = {"voice": "Kore", "audio": {"input": {"sample_rate": 8000}}, "params": {"temperature": 0.5}}
    async with gemini.agent(model, system_prompt="Be brief.") as agent:
        await agent.send(SPEECH)
        await agent.send(["Look.", {"image": {"format": "png", "source": {"bytes": b"png"}}}])
        assert await gemini.heard() == {"realtimeInput": {"audio": {"data": "AQI=", "mimeType": "audio/pcm;rate=8000"}}}
        parts = [{"text": "Look."}, {"inlineData": {"data": "cG5n", "mimeType": "image/png"}}]
        turn = {"turns": [{"role": "user", "parts": parts}], "turnComplete": True}
        assert await gemini.heard() == {"clientContent": turn}

    [setup] = gemini.setups
    assert setup["model"] == "models/gemini-live"
    assert setup["systemInstruction"]["parts"] == [{"text": "Be brief."}]
    assert setup["generationConfig"] == {
        "responseModalities": ["AUDIO"],
        "temperature": 0.5,
        "speechConfig": {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": "Kore"}}},
    }
    assert setup["inputAudioTranscription"] == setup["outputAudioTranscription"] == {}


async def test_tool_schemas_are_reduced_to_what_the_service_takes(gemini):
    @tool
    def ping() -> str:
        """Take no arguments."""
        return "pong"

    odd = {"note": {"type": ["string", "null"]}, "size": {"oneOf": [{"type": "integer"}, {"const": "big"}]}}

    @tool(inputSchema={"json": {"type": "object", "properties": odd, "additionalProperties": False}})
    def pack(note=None, size=1) -> str:
        """Pack a parcel."""
        return "packed"

    async with gemini.agent(tools=[ship, ping, pack]):
        declared = {
            each["name"]: each.get("parameters") for each in gemini.setups[0]["tools"][0]["functionDeclarations"]
        }
    assert declared["ping"] is None
    address = declared["ship"]["properties"]["to"]["properties"]
    assert address["city"]["type"] == "STRING"
    assert address["floor"]["description"].endswith("One of [1, 2].")
    assert (address["forward"]["type"], address["forward"]["nullable"]) == ("OBJECT", True)
    note, size = declared["pack"]["properties"].values()
    assert (note["type"], note["nullable"]) == ("STRING", True)
    assert size["anyOf"] == [{"type": "INTEGER"}, {"type": "STRING", "enum": ["big"]}]
    assert "additional" not in json.dumps(declared)


@pytest.mark.parametrize("vertex", [False, True])
async def test_a_history_is_given_without_asking_for_a_response(gemini, vertex):
    gemini.client_args["vertexai"] = vertex
    async with gemini.agent(messages=[message("user", "Hi."), message("assistant", "Hello.")]):
        history = (await gemini.heard())["clientContent"]
    assert [(turn["role"], turn["parts"][0]["text"]) for turn in history["turns"]] == [
        ("user", "Hi."),
        ("model", "Hello."),
    ]
    assert history["turnComplete"] is ("historyConfig" in gemini.setups[0]) is (not vertex)


async def test_a_spoken_turn_whose_transcript_comes_late(gemini):
    async with gemini.agent() as agent:
        await gemini.content(
            {"inputTranscription": {"text": "What is"}},
            {"modelTurn": {"parts": [{"text": "Hmm.", "thought": True}]}},
            {"modelTurn": AUDIO, "outputTranscription": {"text": "It is"}},
            {"inputTranscription": {"text": " the time?"}, "outputTranscription": {"text": " noon."}},
        )
        usage = {"promptTokenCount": 3, "responseTokenCount": 4, "totalTokenCount": 9, "thoughtsTokenCount": 2}
        usage["promptTokensDetails"] = [{"modality": "AUDIO", "tokenCount": 3}]
        await gemini.say(serverContent={"turnComplete": True}, usageMetadata=usage)
        events = {event["type"]: event for event in await until(agent)}

    assert said(agent) == [("user", "What is the time?"), ("assistant", "It is noon.")]
    assert events["bidi_reasoning_block"].text == "Hmm."
    assert (events["bidi_audio_delta"].audio, events["bidi_audio_delta"].sample_rate) == ("+/8=", 24000)
    usage = events["bidi_usage"]
    assert usage.total_tokens == 9
    assert (usage.input_token_details, usage.output_token_details) == ({"audio": 3}, {"reasoning": 2})


async def test_words_that_cut_in_belong_to_the_next_turn(gemini):
    async with gemini.agent() as agent:
        await gemini.content(
            {"inputTranscription": {"text": "A story."}},
            {"modelTurn": AUDIO, "outputTranscription": {"text": "Once"}},
            {"interrupted": True},
            {"inputTranscription": {"text": "No,"}},
            {"turnComplete": True},
            {"inputTranscription": {"text": " a poem."}},
            {"outputTranscription": {"text": "Roses"}},
            {"turnComplete": True},
        )
        assert "barge_in" in kinds(await until(agent))
        await until(agent)
    assert said(agent) == [("user", "A story."), ("assistant", "Once"), ("user", "No, a poem."), ("assistant", "Roses")]


async def test_a_cancelled_call_that_has_run_is_reported_as_text(gemini):
    bank = Bank(held=True)
    async with gemini.agent(tools=[bank.pay]) as agent:
        await gemini.call()
        await gemini.say(toolCallCancellation={"ids": ["call-1"]})
        await gemini.content({"turnComplete": True})
        await until(agent)
        bank.release.set()
        assert "paid 5" in (await gemini.heard())["clientContent"]["turns"][0]["parts"][0]["text"]


async def restart_during_a_call(gemini, agent, handle):
    await gemini.call()
    await gemini.say(sessionResumptionUpdate={"newHandle": handle, "resumable": True})
    await gemini.say(sessionResumptionUpdate={"newHandle": "unusable", "resumable": False})
    await gemini.say(goAway={"timeLeft": "5s"})
    await until(agent, "connection_restart")
    await until(agent, "connection_start")


async def test_a_restart_resumes_the_session_and_its_call(gemini):
    bank = Bank(held=True)
    async with gemini.agent(tools=[bank.pay]) as agent:
        await restart_during_a_call(gemini, agent, "h1")
        bank.release.set()
        result = {"id": "call-1", "name": "pay", "response": {"text": "paid 5"}}
        assert await gemini.heard() == {"toolResponse": {"functionResponses": [result]}}
    assert gemini.setups[1]["sessionResumption"] == {"handle": "h1"}


async def test_a_session_that_cannot_be_resumed_is_replaced(gemini):
    bank = Bank(held=True)
    async with gemini.agent(tools=[bank.pay]) as agent:
        await restart_during_a_call(gemini, agent, "stale")
        bank.release.set()
        history = await gemini.heard()
        result = await gemini.heard()
    assert "running" in history["clientContent"]["turns"][0]["parts"][0]["text"]
    assert "paid 5" in result["clientContent"]["turns"][0]["parts"][0]["text"]
    assert [setup["sessionResumption"].get("handle") for setup in gemini.setups] == [None, "stale", None]


async def test_a_closed_connection_raises(gemini):
    async with gemini.agent() as agent:
        await gemini.sockets[0].close(1008, "quota exceeded")
        with pytest.raises(genai.errors.APIError, match="quota exceeded"):
            await until(agent)
