"""Nova Sonic, through the AWS SDK and its HTTP/2 transport."""

import asyncio
import gc
import json

import boto3
import pytest

from strands.bidi import BidiAgent
from strands.bidi.models import BedrockNovaSonicModel
from tests_integ.bidi.helpers import SPEECH, Bank, kinds, message, said, until
from tests_integ.bidi.tls import server_context

shapes = pytest.importorskip("aws_sdk_bedrock_runtime.models", reason="needs Python 3.12 and the bidi extra")
pytest.importorskip("h2", reason="the loopback server needs h2")


@pytest.fixture
async def nova(monkeypatch, tmp_path):
    from awscrt import io

    from tests_integ.bidi.nova_server import NovaServer

    context, certificate = server_context(tmp_path)
    context.set_alpn_protocols(["h2"])
    trusting = io.TlsContextOptions()
    trusting.override_default_trust_store(certificate)
    make_context = io.ClientTlsContext
    monkeypatch.setattr(io.ClientTlsContext, "__init__", _with_options(make_context.__init__, trusting))

    forgotten = []
    asyncio.get_running_loop().set_exception_handler(lambda _, report: forgotten.append(report))
    server = NovaServer()
    async with await asyncio.start_server(server.serve, "127.0.0.1", 0, ssl=context) as listener:
        port = listener.sockets[0].getsockname()[1]
        monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", f"https://127.0.0.1:{port}")
        yield server
    gc.collect()
    assert forgotten == []


def _with_options(initialize, options):
    return lambda context, _: initialize(context, options)


async def test_the_default_model_opens_and_closes_a_session(nova):
    async with BidiAgent(system_prompt="Be brief.", tools=[Bank().pay]) as agent:
        await agent.send(SPEECH)
        await agent.send(SPEECH)
        await agent.send(["one", "two"])
    events = await nova.heard("sessionEnd")

    assert " ".join(kind for kind, _ in events) == (
        "sessionStart promptStart contentStart textInput contentEnd contentStart audioInput audioInput "
        "contentStart textInput contentEnd contentEnd promptEnd sessionEnd"
    )
    bodies = [body for _, body in events]
    assert len({body["promptName"] for body in bodies[1:-1]}) == 1
    assert [body["content"] for body in bodies if "content" in body] == ["Be brief.", "AQI=", "AQI=", "one\ntwo"]
    assert bodies[-3]["contentName"] == bodies[5]["contentName"]
    [spec] = bodies[1]["toolConfiguration"]["tools"]
    assert json.loads(spec["toolSpec"]["inputSchema"]["json"])["required"] == ["amount"]
    headers = nova.streams[0].headers
    assert headers[":path"].rstrip("?") == "/model/amazon.nova-2-5-sonic/invoke-with-bidirectional-stream"
    assert "strands-agents" in headers["user-agent"]


async def test_settings_reach_the_wire(nova):
    model = BedrockNovaSonicModel(
        model_id="sonic",
        boto_session=boto3.Session("KEY", "secret", "token", "eu-north-1"),
        voice="amy",
        audio={"input": {"sample_rate": 8000}, "output": {"sample_rate": 24000}},
        params={"inferenceConfiguration": {"topP": 0.5}},
    )
    async with BidiAgent(model) as agent:
        await agent.send(SPEECH)
        events = dict(await nova.heard("audioInput"))
        nova.speak("Hi.")
        [audio] = [event for event in await until(agent) if "audio" in event]

    assert events["sessionStart"] == {"inferenceConfiguration": {"topP": 0.5}}
    output = events["promptStart"]["audioOutputConfiguration"]
    assert (output["voiceId"], output["sampleRateHertz"], audio.sample_rate) == ("amy", 24000, 24000)
    assert events["contentStart"]["audioInputConfiguration"]["sampleRateHertz"] == 8000
    headers = nova.streams[0].headers
    assert "Credential=KEY/" in headers["authorization"] and "/eu-north-1/bedrock/" in headers["authorization"]
    assert headers["x-amz-security-token"] == "token"


async def test_a_spoken_turn(nova):
    async with BidiAgent() as agent:
        await nova.opened()
        nova.text("USER", "hello")
        nova.text("USER", "there")
        nova.speak("Hi.", stop="PARTIAL_TURN")
        nova.text("ASSISTANT", "Hi.")
        nova.speak("What now?")
        nova.text("ASSISTANT", "What now?", stop="END_TURN")
        tokens = {"input": {"speechTokens": 3, "textTokens": 4}, "output": {"speechTokens": 5, "textTokens": 6}}
        nova.say("usageEvent", details={"delta": tokens})
        events = await until(agent, "usage")

    assert said(agent) == [("user", "hello there"), ("assistant", "Hi. What now?")]
    assert [kind for kind in kinds(events) if not kind.startswith("transcript")] == (
        [
            "connection_start",
            "response_start",
            "audio_start",
            "audio_delta",
            "audio_delta",
            "audio_stop",
            "response_stop",
            "usage",
        ]
    )
    assert (events[-1].total_tokens, events[-1].input_token_details) == (18, {"audio": 3, "text": 4})


@pytest.mark.parametrize("stop", ["PARTIAL_TURN", "END_TURN"])
async def test_a_barge_in_during_or_after_the_response(nova, stop):
    async with BidiAgent() as agent:
        await nova.opened()
        nova.speak("Once upon", stop=stop)
        nova.text("ASSISTANT", '{ "interrupted" : true }', stop="INTERRUPTED")
        nova.text("USER", "stop")
        nova.speak("Yes?")
        events = kinds(await until(agent) + await until(agent))
    assert (events.count("barge_in"), events.count("response_start")) == (1, 2)
    assert said(agent) == [("assistant", "Once upon"), ("user", "stop"), ("assistant", "Yes?")]


@pytest.mark.parametrize("arguments, paid, answer", [('{"amount": 5}', [5], "paid 5"), ('{"amo', [], "did not run")])
async def test_a_tool_call(nova, arguments, paid, answer):
    bank = Bank()
    async with BidiAgent(tools=[bank.pay]):
        await nova.opened()
        nova.call("pay", arguments)
        start, result = await nova.content(role="TOOL")
    assert start["toolResultInputConfiguration"]["toolUseId"] == "call-1"
    assert answer in json.loads(result)["text"]
    assert bank.paid == paid


@pytest.mark.parametrize(
    "failure", [("modelTimeoutException", "too old"), ("validationException", "InternalErrorCode=531::RST_STREAM")]
)
async def test_a_call_that_outlives_its_connection_is_reported_in_a_pause(nova, failure):
    bank = Bank(held=True)
    async with BidiAgent(tools=[bank.pay]) as agent:
        await agent.send("Pay five.")
        await nova.content(role="USER")
        nova.call("pay", '{"amount": 5}')
        await bank.started.wait()
        nova.fail(*failure)
        _, history = await nova.content(role="USER", interactive=False)
        assert history.startswith("Pay five.\n") and '"status": "running"' in history

        nova.speak("Still working.", stop="PARTIAL_TURN")
        await until(agent, "audio_delta")
        bank.release.set()
        async for event in agent.receive():
            if "message" in event:
                break
        await agent.send("Typed meanwhile.")
        assert (await nova.content(interactive=True))[1] == "Typed meanwhile."
        nova.speak("One moment.")
        start, note = await nova.content(interactive=True)
    assert start["type"] == "TEXT" and "paid 5" in note
    assert bank.paid == [5]


async def test_a_long_history_is_cut_to_the_limits_of_the_service(nova, caplog):
    history = [message(role, f"{n} " + "é" * 1500) for n in range(20) for role in ("user", "assistant")]
    async with BidiAgent(messages=history):
        await nova.opened()
    events = await nova.heard("sessionEnd")
    roles = [body["role"] for kind, body in events if kind == "contentStart"]
    pieces = [body["content"].encode() for kind, body in events if kind == "textInput"]
    assert roles == ["USER", "ASSISTANT"] * (len(roles) // 2)
    assert max(map(len, pieces)) <= 1000 and 36_000 < sum(map(len, pieces)) <= 40_000
    assert b"".join(pieces).decode().endswith(history[-1]["content"][0]["text"])
    assert "oldest part" in caplog.text


@pytest.mark.parametrize("ending", ["throttled", "ended", "dropped"])
async def test_a_failed_stream_raises_from_receive_and_from_send(nova, ending):
    error = shapes.ThrottlingException if ending == "throttled" else ConnectionError
    async with BidiAgent() as agent:
        await nova.opened()
        nova.speak("Hi.")
        await until(agent)
        if ending == "throttled":
            nova.fail("throttlingException", "slow down")
        elif ending == "ended":
            nova.streams[-1].end()
        else:
            nova.streams[-1].drop()
        with pytest.raises(error):
            await until(agent)
        with pytest.raises(error):
            await agent.send(SPEECH)


@pytest.mark.parametrize("refusal, text", [("AccessDeniedException", "not for you"), ("hang up", "ended before")])
async def test_a_refused_request_does_not_block_a_busy_microphone(nova, refusal, text):
    async def microphone():
        return SPEECH

    nova.refusal = refusal
    with pytest.raises(Exception, match=text):
        await BidiAgent().run([microphone], [])


async def test_bad_input(nova):
    async with BidiAgent("sonic") as agent:
        with pytest.raises(ValueError, match="ImageBlock"):
            await agent.send({"image": {"format": "png", "source": {"bytes": b"x"}}})
    assert agent.model.model_id == "sonic"
    for settings, complaint in [
        ({"region": "evil.example/"}, "region"),
        ({"region": "us-east-1", "boto_session": boto3.Session()}, "both"),
        ({"audio": {"input": {"sample_rate": 44100}}}, "44100"),
        ({"model_id": ""}, "model_id"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            BedrockNovaSonicModel(**{"model_id": "sonic"} | settings)
    with pytest.warns(UserWarning, match="temperature"):
        BedrockNovaSonicModel(model_id="sonic", temperature=1)
