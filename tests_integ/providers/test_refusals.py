"""What servers are known to refuse is mended on the way out, and what they need back goes back."""

import copy
import json
import re

import openai
import pytest

from strands import Agent, models, tool
from strands.types.exceptions import ModelThrottledException
from tests_integ.providers.comparison import CLAUDE, HI, PARCEL, WITH_CLOCK, after_call, ask, failure
from tests_integ.providers.wires import WIRES, Turn, chunk, piece, tool_results
from tests_integ.servers.http import Reply, sse_reply
from tests_integ.vendors import gemini_cases, ollama_cases
from tests_integ.vendors.content import PDF, Parcel, assistant, media, result, thought, use, user
from tests_integ.versions import needs

LONG_ID = "call_" + "x" * 70
WITH_LONG_ID = [user("Hi"), assistant(use(LONG_ID)), user(result(LONG_ID, {"text": "dry"}))]
NOTES = media("document", "md", b"Buy milk", name="notes")


@tool
def weather() -> str:
    """Tell the weather."""
    return "dry"


def roles(body):
    return [message["role"] for message in body["messages"]]


def has_ids_like(pattern):
    def check(body):
        call_id = body["messages"][1]["tool_calls"][0]["id"]
        return re.fullmatch(pattern, call_id) and body["messages"][2]["tool_call_id"] == call_id

    return check


def part_types(body):
    return [part["type"] for part in body["messages"][0]["content"]]


def reasoning(body):
    return [message.get("reasoning_content") for message in body["messages"] if message["role"] == "assistant"]


# By server: its words, a history that draws them, and what it takes.
STRICT_SERVERS = {
    "mistral ids": (
        "Tool call id was a but must be a-z, A-Z, 0-9, with a length of 9.",
        WITH_CLOCK,
        has_ids_like("[A-Za-z0-9]{9}"),
    ),
    "mistral roles": (
        "Unexpected role 'user' after role 'tool'",
        WITH_CLOCK,
        lambda body: roles(body) == ["user", "assistant", "tool", "assistant", "user"],
    ),
    "openai ids": ("Invalid 'messages[1].tool_calls[0].id': string too long.", WITH_LONG_ID, has_ids_like(".{1,40}")),
    "deepseek": (
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
        [
            user("a"),
            assistant(thought("lost")),
            user("b"),
            assistant("c"),
            user("d"),
            assistant(thought("hm"), use("a")),
            user(result("a")),
        ],
        lambda body: reasoning(body) == [" ", "hm"],
    ),
    "no unknown fields": (
        "property 'extra_content' is unsupported",
        [user("Hi"), assistant(use("a", reasoningSignature="c2ln")), user(result("a"))],
        lambda body: "extra_content" not in json.dumps(body),
    ),
    "claude": (
        "This thinking block is bound to a different conversation",
        [user("Hi"), assistant(thought("hm", "c2ln"), use("a")), user(result("a"))],
        lambda body: "c2ln" not in json.dumps(body),
    ),
    "vllm": ("`tools` must not be an empty array.", HI, lambda body: "tools" not in body),
    "openai files": (
        "Expected a base64-encoded data URL with an application/pdf MIME type",
        [user(PDF, NOTES)],
        lambda body: part_types(body) == ["file", "text"] and "Buy milk" in json.dumps(body),
    ),
    "no files": (
        "unsupported content[].type",
        [user(PDF, NOTES)],
        lambda body: part_types(body) == ["text", "text"] and "invoice.pdf" in json.dumps(body),
    ),
}


def refusing(server, provider, words, accepts, turn):
    def respond(request):
        return WIRES[provider].reply(turn, request) if accepts(request.json) else failure(400, words)

    server.respond = respond


@pytest.mark.parametrize(
    ("provider", "name"),
    [
        *(("openai", name) for name in STRICT_SERVERS if name != "claude"),
        ("llamacpp", "no files"),
        ("litellm", "claude"),
    ],
)
async def test_a_known_refusal_costs_one_request_and_leaves_the_history_alone(provider, name, server):
    words, history, accepts = STRICT_SERVERS[name]
    refusing(server, provider, words, accepts, Turn("Yes"))
    model = WIRES[provider].build(server.url, model_id=CLAUDE if name == "claude" else "m")
    messages = copy.deepcopy(history)
    assert [(await ask(model, messages))["text"] for _ in range(2)] == ["Yes", "Yes"]
    assert len(server.requests) == 3
    assert messages == history


async def test_structured_output_is_mended_too(server):
    words, _, accepts = STRICT_SERVERS["vllm"]
    refusing(server, "openai", words, accepts, Turn(PARCEL))
    events = [event async for event in WIRES["openai"].build(server.url).structured_output(Parcel, HI)]
    assert events[-1]["output"].city == "Lund"


async def test_a_refusal_that_outlasts_its_mend_is_raised(server):
    server.respond = lambda request: failure(400, STRICT_SERVERS["vllm"][0])
    with pytest.raises(openai.BadRequestError, match="empty array"):
        await ask(WIRES["openai"].build(server.url))
    assert len(server.requests) == 2


async def sent(provider, server, messages):
    server.respond = WIRES[provider].answering(Turn("Yes"))
    await ask(WIRES[provider].build(server.url), messages)
    (request,) = server.requests
    return request.json


async def test_mistral_gets_its_ids_and_order_the_first_time(server):
    body = await sent("mistral", server, WITH_CLOCK)
    assert all(STRICT_SERVERS[name][2](body) for name in ("mistral ids", "mistral roles"))


async def test_responses_gets_no_id_that_is_too_long(server):
    _, call, output = (await sent("responses", server, WITH_LONG_ID))["input"]
    assert call["call_id"] == output["call_id"] and len(call["call_id"]) <= 64


async def test_responses_gets_a_note_for_a_result_that_is_too_large(server):
    huge = media("image", "png", bytes(21 * 2**20))
    assert "too large" in tool_results(await sent("responses", server, after_call(result("a", huge))))[0]


@pytest.mark.parametrize("provider", WIRES)
async def test_old_blocks_do_not_fail_later_turns_and_a_silent_failure_says_so(provider, server):
    history = [user({"hologram": {}}), *after_call(result("a", {"text": ""}, status="error"))]
    body = await sent(provider, server, history)
    assert "hologram content" in json.dumps(body)
    assert "failed" in tool_results(body)[0]


@pytest.mark.parametrize("provider", ["openai", "responses", "writer", "llamacpp"])
async def test_a_web_page_is_not_an_empty_answer(provider, server):
    server.respond = lambda request: Reply([b"<html>Sign in</html>"], "text/html")
    with pytest.raises(RuntimeError, match="no reply|not JSON"):
        await ask(WIRES[provider].build(server.url))


@pytest.mark.parametrize("reason", ["abort", "insufficient_system_resource", "MALFORMED_FUNCTION_CALL"])
async def test_a_finish_reason_that_means_failure_is_raised(reason, server):
    server.respond = WIRES["openai"].answering(Turn(finish=reason))
    with pytest.raises(RuntimeError, match=reason):
        await ask(WIRES["openai"].build(server.url))


async def test_a_rate_limit_inside_a_stream_is_known_by_its_code(server):
    server.respond = lambda request: sse_reply([{"error": {"message": "Out of quota.", "code": 429}}])
    with pytest.raises(ModelThrottledException):
        await ask(WIRES["openai"].build(server.url))


def test_geminis_signature_goes_back_on_the_openai_wire(server):
    signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    call = chunk({"tool_calls": [piece(0, "{}", "a", "weather") | signed]}, "tool_calls")
    server.respond = WIRES["openai"].answering(sse_reply([call]), Turn("Dry"))
    Agent(model=WIRES["openai"].build(server.url), tools=[weather], callback_handler=None)("Hi")
    assert server.requests[1].json["messages"][1]["tool_calls"][0].items() >= signed.items()


def test_claudes_signed_thought_goes_back_through_litellm(server):
    def events(stop_reason, *blocks):
        usage = {"input_tokens": 1, "output_tokens": 1}
        yield {"type": "message_start", "message": {"id": "m", "role": "assistant", "content": [], "usage": usage}}
        for index, (start, *deltas) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
        yield {"type": "message_stop"}

    thinking = [
        {"type": "thinking", "thinking": ""},
        {"type": "thinking_delta", "thinking": "Hm"},
        {"type": "signature_delta", "signature": "c2ln"},
    ]
    call = [
        {"type": "tool_use", "id": "a", "name": "weather", "input": {}},
        {"type": "input_json_delta", "partial_json": "{}"},
    ]
    text = [{"type": "text", "text": ""}, {"type": "text_delta", "text": "Dry"}]
    replies = iter([events("tool_use", thinking, call), events("end_turn", text)])
    server.respond = lambda request: sse_reply(next(replies), named=True)
    model = models.LiteLLMModel({"api_key": "k", "api_base": server.url}, model_id="anthropic/claude-sonnet-4-5")
    Agent(model=model, tools=[weather], callback_handler=None)("Hi")
    sent_back = server.requests[1].json["messages"][1]["content"][0]
    assert sent_back == {"type": "thinking", "thinking": "Hm", "signature": "c2ln"}


async def test_ollama_gets_the_name_of_each_results_tool(server):
    needs("ollama", "0.5.2", "the SDK drops the name")
    server.respond = lambda request: ollama_cases.PLAIN
    history = [user("Hi"), assistant(use("a"), use("b", "tides")), user(result("b", PDF), result("a"))]
    await ask(ollama_cases.build(server.url), history)
    results = [message for message in server.requests[0].json["messages"] if message["role"] == "tool"]
    assert [message["tool_name"] for message in results] == ["tides", "weather"]


async def test_gemini_3_gets_a_stand_in_for_a_missing_signature_in_the_current_turn(server):
    server.respond = lambda request: gemini_cases.PLAIN
    current = [
        assistant(use("b", reasoningSignature="c2ln")),
        user(result("b")),
        assistant(use("c")),
        user(result("c")),
    ]
    await ask(gemini_cases.build(server.url, model_id="gemini-3-flash"), [*WITH_CLOCK, *current])
    calls = [turn["parts"][0] for turn in server.requests[0].json["contents"] if turn["role"] == "model"]
    assert [call.get("thoughtSignature") for call in calls] == [None, "c2ln", "skip_thought_signature_validator"]


@pytest.mark.parametrize("reason", ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "OTHER"])
async def test_a_failure_of_gemini_is_not_an_empty_answer(reason, server):
    server.respond = lambda request: gemini_cases.answer(finish=reason)
    with pytest.raises(RuntimeError, match=reason):
        await ask(gemini_cases.build(server.url))
