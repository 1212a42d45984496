import asyncio
import contextlib

import pytest
import websockets
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input.defaults import create_pipe_input
from prompt_toolkit.output import create_output

from strands.bidi.hooks import BidiAfterConnectionRestartEvent, BidiAgentStopEvent, BidiBargeInEvent
from strands.bidi.io import ConsoleIO
from strands.bidi.models import ConnectionTimeoutError
from strands.bidi.types import BidiMessage
from strands.hooks import MessageAddedEvent
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.types.exceptions import ConcurrencyException

HEARD = "conversation.item.input_audio_transcription"


def texts(agent):
    return [(message["role"], message["content"][0]["text"]) for message in agent.messages]


async def test_a_written_exchange(server):
    model = {"params": {"output_modalities": ["text"], "audio": {"output": {"speed": 1.2}}}, "project": "p"}
    async with server.agent(model, system_prompt="Be brief.") as agent:
        await agent.send(["What is it?", {"image": {"format": "png", "source": {"bytes": b"x"}}}])
        update, item, _ = await server.heard()
        await server.begin(text=["A ", "café"])
        await server.finish(usage={"total_tokens": 3, "input_token_details": {"cached_tokens": 1}})
        seen = await server.until(agent)

    request, session = server.sockets[0].request, update["session"]
    assert request.path == "/realtime?model=gpt-realtime"
    assert (request.headers["Authorization"], request.headers["OpenAI-Project"]) == ("Bearer key", "p")
    assert (session["instructions"], session["output_modalities"]) == ("Be brief.", ["text"])
    assert session["audio"]["output"].items() >= {"voice": "alloy", "speed": 1.2}.items()
    assert item["item"]["content"][1] == {"type": "input_image", "image_url": "data:image/png;base64,eA=="}
    kinds = "connection_start response_start text_start text_delta text_delta text_stop text_block usage response_stop"
    assert [event["type"].removeprefix("bidi_") for event in seen] == kinds.split()
    assert (seen[-3].text, seen[-2].total_tokens, seen[-2].input_token_details) == ("A café", 3, {"cache_read": 1})
    assert texts(agent) == [("user", "What is it?"), ("assistant", "A café")]


async def test_speech_keeps_its_order_when_the_transcript_is_late(server):
    barge_ins = []
    async with server.agent() as agent:
        agent.add_hook(barge_ins.append, BidiBargeInEvent)
        await agent.send({"audio_delta": {"format": "pcm", "source": {"bytes": b"ab"}}})
        assert (await server.heard("input_audio_buffer.append"))[-1]["audio"] == "YWI="
        await server.say("input_audio_buffer.speech_started", item_id="first")
        await server.begin(audio=["AA=="], audio_transcript=["Well"])
        await server.say("input_audio_buffer.speech_started", item_id="second")
        await server.say(f"{HEARD}.delta", item_id="first", delta="Hel")
        await server.say(f"{HEARD}.completed", item_id="first", transcript="Hello")
        await server.say(f"{HEARD}.failed", item_id="second", error={"message": "noise"})
        await server.finish(status="cancelled", status_details={"reason": "turn_detected"})
        seen = await server.until(agent)
    assert [(event.audio, event.sample_rate) for event in seen if "audio" in event] == [("AA==", 24000)]
    assert texts(agent) == [("user", "Hello"), ("assistant", "Well"), ("user", "[Transcript unavailable.]")]
    assert len(barge_ins) == 1


async def test_a_message_sent_during_a_response_is_answered_after_it(server):
    async with server.agent() as agent:
        for text in "abc":
            await agent.send(text)
        assert len(await server.items()) == 1
        await server.respond()
        assert len(await server.items()) == 2


@pytest.mark.parametrize("code", ["conversation_already_has_active_response", "rate_limit_exceeded"])
async def test_a_refused_request_does_not_silence_the_model(server, code):
    async with server.agent() as agent:
        await agent.send("a")
        await server.say("error", error={"code": code, "event_id": (await server.heard())[-1]["event_id"]})
        await (server.respond() if "active" in code else agent.send("b"))
        assert len(await server.items()) == ("active" not in code)


@pytest.mark.parametrize("reason", ["timeout", "scheduled"])
async def test_a_restart_retells_the_history(server, reason):
    restarts = []
    async with server.agent({"connection": {"restart_after_s": 1 if reason == "scheduled" else 0}}) as agent:
        agent.add_hook(restarts.append, BidiAfterConnectionRestartEvent)
        await agent.send("one")
        await server.heard()
        if reason == "timeout":
            await server.begin(text=["half"])
            await server.say("error", error={"code": "session_expired", "message": "old"})
        restart = (await server.until(agent, "connection_restart"))[-1]
        await agent.send("two")
        retold = [item["content"][0]["text"] for item in await server.items()]
    assert retold == (["one", "half", "two"] if reason == "timeout" else ["one", "two"])
    assert (restart.reason, restart.turn_interrupted) == (reason, reason == "timeout")
    assert (restarts[0].reason, restarts[0].exception) == (reason, None)


async def test_without_restarts_a_timeout_is_raised(server):
    async with server.agent({"timeout_s": 0.05, "connection": {"auto_restart": False}}) as agent:
        with pytest.raises(ConnectionTimeoutError):
            await server.until(agent)


async def test_a_lost_connection_is_raised_and_leaves_nothing_behind(server):
    stops, before = [], asyncio.all_tasks()
    agent = server.agent()
    agent.add_hook(stops.append, BidiAgentStopEvent)
    running = asyncio.create_task(agent.run([asyncio.Queue().get], []))
    await server.heard("session.update")
    await server.begin(text=["half"])
    await server.sockets[0].close(1011, "broken")
    with pytest.raises(websockets.ConnectionClosed, match="broken"):
        await running
    assert agent.messages[0]["metadata"]["custom"]["bidi"] == {"kind": "text", "status": "incomplete"}
    assert len(stops) == 1
    assert not [task for task in asyncio.all_tasks() - before if "strands" in repr(task.get_coro().cr_code)]


@pytest.mark.parametrize("snapshots", [False, True])
async def test_a_session_carries_the_conversation_to_a_new_agent(server, tmp_path, snapshots):
    def build():
        if snapshots:
            return server.agent(session_manager=SnapshotSessionManager("s", storage=LocalFileStorage(str(tmp_path))))
        return server.agent(session_manager=FileSessionManager("s", str(tmp_path)))

    async with build() as agent:
        await agent.send("one")
        await server.heard()
        await server.respond(text=["two"])
        await server.until(agent)
        agent.state.set("seen", True)
    again = build()
    assert texts(again) == [("user", "one"), ("assistant", "two")] and again.state.get("seen")


async def test_stop_ends_a_waiting_reader_and_the_agent_can_start_again(server):
    agent = server.agent()
    for _ in range(2):
        await agent.start()
        await server.until(agent, "connection_start")
        reader = asyncio.create_task(server.until(agent))
        await asyncio.sleep(0)
        await agent.stop()
        assert await reader == []


async def test_a_hook_may_stop_the_agent(server):
    async def hang_up(event: BidiBargeInEvent):
        await event.agent.stop()

    async with server.agent(hooks=[hang_up]) as agent:
        await server.heard("session.update")
        await server.finish(status="cancelled", status_details={"reason": "turn_detected"})
        assert len(await server.until(agent)) == 1
    await server.sockets[0].wait_closed()


async def test_sending_from_a_message_hook_fails_instead_of_hanging(server):
    async def echo(event: MessageAddedEvent):
        await event.agent.send("again")

    async with server.agent(hooks=[echo]) as agent:
        with pytest.raises(ConcurrencyException):
            await agent.send("one")


async def test_misuse_is_named(server):
    agent = server.agent()
    with pytest.raises(RuntimeError, match="not started"):
        await agent.send("early")
    async with agent:
        with pytest.raises(RuntimeError, match="already started"):
            await agent.start()
        for bad in ([], 5, {"video": 1}, {"audio_delta": {"format": "mp3", "source": {"bytes": b""}}}):
            with pytest.raises((TypeError, ValueError)):
                await agent.send(bad)
    assert agent.messages == []
    with pytest.raises(ValueError, match="24000"):
        server.agent({"params": {"audio": {"input": {"format": {"type": "audio/pcmu"}}}}})


async def test_an_empty_message_has_the_model_speak_first(server):
    async with server.agent() as agent:
        await agent.model.send(BidiMessage([]))
        assert [request["type"] for request in await server.heard()] == ["session.update", "response.create"]


async def test_the_console(server, capfd):
    shown = asyncio.Event()

    async def watch(event):
        if event.get("type") == "bidi_response_stop":
            shown.set()

    pipe = create_pipe_input()  # In early releases it is no context manager.
    with (
        pipe if hasattr(pipe, "__enter__") else contextlib.closing(pipe) as keys,
        create_app_session(keys, create_output()),
    ):
        console = ConsoleIO(show_transcript=False)
        running = asyncio.create_task(server.agent().run([console.input()], [console.output(), watch]))
        keys.send_text("\rhéllo\r")
        assert (await server.items())[0]["content"][0]["text"] == "héllo"
        await server.respond(text=["Hi \x1b[2J"], audio_transcript=["unseen"])
        await shown.wait()
        keys.send_text("\x04")
        await running
    screen = capfd.readouterr().out
    assert "Hi \\x1b[2J" in screen and "unseen" not in screen
