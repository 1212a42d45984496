"""Replies from servers that bend the format, and failures inside a reply."""

import pytest

from strands.types.exceptions import ContextWindowOverflowException, ModelThrottledException
from tests_integ.providers.comparison import HI, THOUGHT, ask, failure
from tests_integ.providers.wires import WIRES, Turn, chunk, payload_parts, piece, responses_events
from tests_integ.servers.http import Reply, json_reply, sse_reply
from tests_integ.versions import needs

A, B = '{"n": 1}', '{"n": 2}'


async def reply_to(provider, server, reply, **arguments):
    if provider == "sagemaker":
        reply = payload_parts(b"".join(reply.chunks), size=3)
    server.respond = lambda request: reply
    return await ask(WIRES[provider].build(server.url), **arguments)


def calling(*pieces, finish="stop"):
    return sse_reply([*(chunk({"tool_calls": [item]}) for item in pieces), chunk({}, finish)])


def inputs(reply):
    return [call["input"] for call in reply["calls"]]


@pytest.mark.parametrize("provider", ["openai", "llamacpp", "sagemaker", "writer"])
class TestChatCompletions:
    @pytest.mark.parametrize(
        "pieces",
        [
            [piece(0, A[:3], "a", "f"), piece(1, B[:3], "b", "f"), piece(0, A[3:]), piece(1, B[3:])],
            [piece(0, A, "a", "f"), piece(0, B, "b", "f")],
            [piece(None, A, name="f"), piece(None, B, name="f")],
            [piece(0, A[:3]), piece(0, A[3:], "a", "f"), piece(1, {"n": 2}, "b", "f")],
            [piece(0, A[:3], "a", "f"), piece(0, A[3:], "a", "f"), piece(1, B, "b", "f")],
        ],
        ids=["interleaved", "one index", "no index or id", "late name, object arguments", "repeated head"],
    )
    async def test_parallel_calls_stay_apart(self, provider, server, pieces):
        reply = await reply_to(provider, server, calling(*pieces))
        assert (inputs(reply), reply["stopReason"]) == ([A, B], "tool_use")
        assert len({call["toolUseId"] for call in reply["calls"]}) == 2

    async def test_a_reply_that_ends_before_the_arguments_is_an_error(self, provider, server):
        with pytest.raises(RuntimeError, match="before the arguments"):
            await reply_to(provider, server, calling(piece(0, "", "a", "f"), finish=None))

    async def test_a_finished_call_may_have_no_arguments(self, provider, server):
        assert inputs(await reply_to(provider, server, calling(piece(0, "", "a", "f")))) == [""]

    async def test_an_error_inside_the_stream_is_mapped(self, provider, server):
        events = [chunk({"content": "So"}), {"error": {"message": "Rate limit reached"}}]
        with pytest.raises(ModelThrottledException):
            await reply_to(provider, server, sse_reply(events))


@pytest.mark.parametrize("provider", ["llamacpp", "sagemaker"])
class TestFraming:
    TEXT = '{"choices": [{"delta": {"content": "å\u2028"}}]}'

    @pytest.mark.parametrize(
        "layout", ["data: %s\r\n\r\n: ping\nid: 1\nevent: x\ndata:\ndata:%s\n\ndata: [DONE]", "%s\n%s\n", "%s%s"]
    )
    async def test_any_layout_cut_at_any_byte(self, provider, server, layout):
        body = (layout % (self.TEXT, self.TEXT)).encode()
        reply = await reply_to(provider, server, Reply([bytes([byte]) for byte in body]))
        assert reply["text"] == "å\u2028" * 2

    @pytest.mark.parametrize("body", [f'data: {{"cho\n\ndata: {TEXT}\n\n', TEXT[:-4], "<html>Welcome</html>"])
    async def test_an_unreadable_piece_is_an_error(self, provider, server, body):
        with pytest.raises(RuntimeError, match="not JSON"):
            await reply_to(provider, server, Reply([body.encode()]))

    async def test_an_error_line(self, provider, server):
        line = b'error: {"message": "the request exceeds the available context size"}\n\n'
        with pytest.raises(ContextWindowOverflowException):
            await reply_to(provider, server, Reply([line]))


def without(events, *names, types=()):
    """Leave keys out at every depth, and events of some types."""

    def strip(value):
        if isinstance(value, dict):
            return {key: strip(item) for key, item in value.items() if key not in names}
        return list(map(strip, value)) if isinstance(value, list) else value

    return sse_reply(strip([event for event in events if not event["type"].endswith(types)]), named=True)


class TestResponses:
    CALLS = responses_events(Turn(calls=[("a", "f", A), ("b", "f", B)]))

    @pytest.mark.parametrize("missing", [(), ("id",), ("id", "output_index"), ("id", "item_id", "output_index")])
    @pytest.mark.parametrize(
        "silent", [(), ("done", "completed"), ("delta",), ("delta", "done"), ("added", "delta", "done"), ("added",)]
    )
    async def test_calls_keep_their_arguments(self, server, missing, silent):
        reply = await reply_to("responses", server, without(self.CALLS, *missing, types=silent))
        assert reply["calls"] == [{"toolUseId": n, "name": "f", "input": text} for n, text in (("a", A), ("b", B))]

    async def test_a_reply_that_ends_before_the_arguments_is_an_error(self, server):
        with pytest.raises(RuntimeError, match="before the arguments"):
            await reply_to("responses", server, without(self.CALLS[:2]))

    async def test_a_failed_reply_is_not_the_one_to_go_on_from(self, server):
        state = {"response_id": "resp_0"}
        failed = {"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded", "message": "Wait"}}}
        with pytest.raises(ModelThrottledException):
            await reply_to("responses", server, without([self.CALLS[0], failed]), model_state=state)
        assert state == {"response_id": "resp_0"}
        await reply_to("responses", server, without(self.CALLS), model_state=state)
        assert state == {"response_id": "resp_1"}

    async def test_refused_reasoning_costs_one_request(self, server):
        server.respond = WIRES["responses"].answering(failure(400, "Cannot read encrypted content"), Turn("Yes"))
        model = WIRES["responses"].build(server.url)
        assert [(await ask(model, THOUGHT))["text"] for _ in range(2)] == ["Yes", "Yes"]
        assert [b"encrypted" in request.body for request in server.requests] == [True, False, False]

    async def test_a_citation(self, server):
        source = {"type": "url_citation", "title": "Almanac", "url": "https://example.com"}
        events = responses_events(Turn("Rain"))
        events.insert(3, {"type": "response.output_text.annotation.added", "annotation": source})
        reply = await reply_to("responses", server, without(events))
        assert reply["citation"] == {"title": "Almanac", "location": {"web": {"url": "https://example.com"}}}


@pytest.mark.parametrize("provider", ["responses", "llamacpp"])
async def test_the_server_counts_tokens_if_it_can(provider, server):
    if provider == "responses":
        needs("openai", "2.6", "tokens can only be estimated")

    def respond(request):
        tokens = request.json.get("content", "").split()
        return json_reply({"input_tokens": 3, "prompt": "<user> Hi <assistant>", "tokens": tokens})

    model = WIRES[provider].build(server.url, use_native_token_count=True)
    server.respond = respond
    assert await model.count_tokens(HI) == 3
    server.respond = lambda request: failure(404, "No such path")
    assert await model.count_tokens(HI) == 1
