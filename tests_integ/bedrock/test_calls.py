"""What BedrockModel does on the wire beyond the agreed cases: signing, hanging up, and its own choices."""

import asyncio
import threading
import traceback

import pytest
from botocore.exceptions import ClientError
from pydantic import RootModel

from strands.models import BedrockModel
from tests_integ.bedrock.cases import GUARDED, LLAMA, refuses, says
from tests_integ.bedrock.old_botocore import needs_fields
from tests_integ.servers.bedrock import opening, stream
from tests_integ.servers.http import PATIENCE
from tests_integ.vendors.content import IN_S3, PNG, TOOLS, assistant, result, use, user


async def read(chunks):
    return [chunk async for chunk in chunks]


def in_turn(*replies):
    waiting = list(replies)
    return lambda request: (waiting.pop(0) if waiting else says("Hi"))(request)


def stream_threads():
    return [thread for thread in threading.enumerate() if thread.name == "strands-model"]


@pytest.fixture
def release():
    """An event for the server to stall on, which is set when the test is over."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def stalled(server, release):
    """The server starts its answer and then says nothing."""

    def events():
        yield from opening()
        release.wait(PATIENCE)
        yield {"messageStop": {"stopReason": "end_turn"}}

    server.respond = lambda request: stream(events())


async def test_requests_are_signed_and_an_api_key_replaces_the_signature(server, make_model):
    server.respond = says("Hi")
    await read(make_model().stream([user("Hi")]))
    await read(make_model(api_key="key-1").stream([user("Hi")]))

    signed, keyed = server.requests
    assert signed.headers["authorization"].startswith("AWS4-HMAC-SHA256")
    assert keyed.headers["authorization"] == "Bearer key-1"
    assert signed.headers["user-agent"].endswith("strands-agents")


@pytest.mark.parametrize("reply", [says("Hi"), refuses("No")], ids=["answered", "refused"])
async def test_the_thread_ends_with_its_stream(server, make_model, reply):
    server.respond = reply
    await asyncio.gather(*(read(make_model().stream([user("Hi")])) for _ in range(5)), return_exceptions=True)
    assert len(server.requests) == 5
    assert stream_threads() == []


@pytest.mark.usefixtures("stalled")
async def test_closing_a_silent_stream_ends_its_thread(make_model):
    chunks = make_model().stream([user("Hi")])
    assert "messageStart" in await anext(chunks)
    await chunks.aclose()
    assert stream_threads() == []


@pytest.mark.usefixtures("stalled")
async def test_the_signal_ends_a_wait_on_a_silent_stream(make_model):
    signal = threading.Event()
    chunks = make_model().stream([user("Hi")], cancel_signal=signal)
    await anext(chunks)
    asyncio.get_running_loop().call_soon(signal.set)
    assert await read(chunks) == []
    assert stream_threads() == []


@pytest.mark.usefixtures("stalled")
async def test_cancelling_the_reader_ends_the_thread(make_model):
    chunks = make_model().stream([user("Hi")])
    await anext(chunks)
    reader = asyncio.ensure_future(read(chunks))
    await asyncio.sleep(0)
    reader.cancel()
    with pytest.raises(asyncio.CancelledError):
        await reader
    assert stream_threads() == []


@pytest.mark.parametrize("streaming", [True, False])
async def test_the_signal_ends_a_call_whose_response_has_not_begun(server, release, streaming):
    signal = threading.Event()

    def respond(request):
        signal.set()
        release.wait(PATIENCE)
        return says("Too late")(request)

    server.respond = respond
    model = BedrockModel(endpoint_url=server.url, streaming=streaming)  # With boto3's retries on.
    assert await read(model.stream([user("Hi")], cancel_signal=signal)) == []
    for thread in stream_threads():
        thread.join(PATIENCE / 2)
    assert (stream_threads(), len(server.requests)) == ([], 1)

    server.respond = says("Hi")
    assert await read(model.stream([user("Hi")]))


async def test_boto3_does_not_retry_a_cancelled_call(server):
    signal = threading.Event()
    server.respond = refuses("Too many requests", "ThrottlingException")
    model, left = BedrockModel(endpoint_url=server.url), threading.Event()

    def cancel_before_the_retry(**_):
        signal.set()
        left.wait(PATIENCE)

    model.client.meta.events.register_first("needs-retry.bedrock-runtime", cancel_before_the_retry)
    assert await read(model.stream([user("Hi")], cancel_signal=signal)) == []
    left.set()
    for thread in stream_threads():
        thread.join(PATIENCE)
    assert len(server.requests) == 1


async def test_nothing_is_sent_once_the_signal_is_set(server, make_model):
    signal = threading.Event()
    signal.set()
    assert await read(make_model().stream([user("Hi")], cancel_signal=signal)) == []
    assert server.requests == []


async def test_an_error_names_the_region_the_model_and_the_way_out(server, make_model):
    server.respond = refuses("The provided model identifier is invalid.")
    with pytest.raises(ClientError) as caught:
        await read(make_model(model_id="typo").stream([user("Hi")]))
    shown = "".join(traceback.format_exception_only(caught.value))
    assert all(part in shown for part in ("us-west-2", "Model id: typo", "spelling of model_id"))


async def test_tool_results_are_set_apart_from_the_next_prompt_once_a_model_demands_it(server, make_model):
    history = [user("Hi"), assistant(use("a")), user(result("a", {"text": "ok"})), user("More")]
    server.respond = in_turn(refuses("Conversation blocks and tool result blocks cannot be provided in the same turn."))
    model = make_model(model_id=LLAMA)
    await read(model.stream(history, TOOLS))
    await read(model.stream(history, TOOLS))

    roles = ["".join(message["role"][0] for message in sent.json["messages"]) for sent in server.requests]
    assert roles == ["uauu", "uauau", "uauau"]


async def test_a_refusal_that_its_remedy_does_not_mend_is_raised(server, make_model):
    server.respond = refuses("This model doesn't support tool use in streaming mode.")
    with pytest.raises(ClientError, match="streaming mode"):
        await read(make_model().stream([user("Hi")], TOOLS))
    assert [sent.path.rpartition("/")[2] for sent in server.requests] == ["converse-stream", "converse"]


async def test_a_model_that_streams_no_tools_still_streams_text(server, make_model):
    server.respond = in_turn(refuses("This model doesn't support tool use in streaming mode."))
    model = make_model(**GUARDED, guardrail_stream_processing_mode="async")
    await read(model.stream([user("Hi")], TOOLS))
    await read(model.stream([user("Hi")]))
    modes = [sent.json["guardrailConfig"].get("streamProcessingMode") for sent in server.requests]
    assert modes == ["async", None, "async"]


async def test_a_history_with_calls_gets_a_placeholder_tool(server, make_model):
    server.respond = says("Hi")
    await read(make_model().stream([user("Hi"), assistant(use("a")), user(result("a", {"text": "ok"}))]))
    assert [tool["toolSpec"]["name"] for tool in server.requests[0].json["toolConfig"]["tools"]] == ["noop"]


async def test_all_that_converse_takes_can_be_sent(server, make_model):
    needs_fields("DocumentContentBlock")
    server.respond = says("Hi")
    document = {"document": {"name": "memo", "format": "txt", "source": {"text": "words"}}}
    numbered = result("a", {"json": {404: "missing"}})
    await read(make_model().stream([user(document, {"guardContent": PNG}), assistant(use("a")), user(numbered)]))

    first, _, last = (message["content"] for message in server.requests[0].json["messages"])
    assert first == [document, {"guardContent": {"image": {"format": "png", "source": {"bytes": "AQI="}}}}]
    assert last[0]["toolResult"]["content"] == [{"json": {"404": "missing"}}]


async def test_an_image_that_the_guardrail_cannot_read_is_sent_with_a_warning(server, make_model, caplog):
    needs_fields("GuardrailConverseImageFormat", "s3Location")
    server.respond = says("Hi")
    await read(make_model(**GUARDED, guardrail_latest_message=True).stream([user("Look", IN_S3)]))
    assert [list(block) for block in server.requests[0].json["messages"][0]["content"]] == [["guardContent"], ["image"]]
    assert "unchecked" in caplog.text


async def test_a_root_model_comes_back_unwrapped(server, make_model):
    class Primes(RootModel[list[int]]):
        pass

    server.respond = says({"toolUse": {"toolUseId": "p", "name": "Primes", "input": {"root": [2, 3]}}})
    assert (await read(make_model().structured_output(Primes, [user("Two")])))[-1] == {"output": Primes([2, 3])}


@pytest.mark.parametrize("settings", [{"guardrail_id": "g1"}, {"model_id": None}])
def test_refused_settings_change_nothing(make_model, settings):
    model = make_model(temperature=0)
    before = dict(model.get_config())
    with pytest.raises(ValueError, match=next(iter(settings))):
        model.update_config(temperature=1, **settings)
    assert model.get_config() == before


async def test_a_subclass_can_change_the_request(server):
    class Tagged(BedrockModel):
        def format_request(self, *arguments):
            return super().format_request(*arguments) | {"additionalModelRequestFields": {"team": "desk"}}

    server.respond = says("Hi")
    await read(Tagged(endpoint_url=server.url).stream([user("Hi")]))
    assert server.requests[0].json["additionalModelRequestFields"] == {"team": "desk"}
