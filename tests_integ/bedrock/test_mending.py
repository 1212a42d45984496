"""Histories that Bedrock and Anthropic refuse are mended on the way out, and stay as they are in the agent."""

import copy
import json
import random

import pytest

from strands import Agent
from strands.models import CacheConfig
from strands.types.exceptions import ContextWindowOverflowException, ModelNetworkException
from tests_integ.bedrock.cases import LLAMA, refuses, says
from tests_integ.bedrock.old_botocore import needs_fields
from tests_integ.bedrock.test_calls import in_turn, read
from tests_integ.servers.bedrock import opening, stream
from tests_integ.servers.refusals import claude_faults, converse_faults
from tests_integ.vendors import anthropic_cases
from tests_integ.vendors.content import PDF, PNG, TOOLS, assistant, media, result, spec, thought, use, user

OK = {"text": "ok"}


@pytest.fixture(params=["bedrock", "anthropic"])
def send(request, server, make_model):
    """Sends a history to one vendor, checks it against that vendor's rules, and gives the messages as JSON text."""
    if request.param == "bedrock":
        needs_fields("reasoningContent")
        server.respond = says("Hi")
        model = make_model()
        faults = converse_faults
    else:
        server.respond = lambda request: anthropic_cases.PLAIN
        model = anthropic_cases.build(server.url)
        faults = claude_faults

    async def send(history):
        before = copy.deepcopy(history)
        await read(model.stream(history, TOOLS))
        assert history == before
        assert list(faults(server.requests[-1].json)) == [], history
        return json.dumps(server.requests[-1].json["messages"])

    return send


# Each history, and what its request must still say.
REFUSED = {
    "a blank prompt": ([user(" ")], "[blank text]"),
    "blank text beside words": ([user("", "Hi", "\n")], '"Hi"'),
    "an empty error": ([user("Hi"), assistant(use("a")), user(result("a", status="error"))], "The tool failed"),
    "a blank result": ([user("Hi"), assistant(use("a")), user(result("a", {"text": ""}))], "no output"),
    "an error with an image": ([user("Hi"), assistant(use("a")), user(result("a", PNG, status="error"))], "failed"),
    "a call with no result": ([user("Hi"), assistant(use("a")), user("Well?")], "not known whether the tool ran"),
    "a result with no call": ([user(result("a", {"json": {"paid": 12}}), "So?")], "paid"),
    "text ahead of a result": ([user("Hi"), assistant(use("a")), user("Note", result("a", OK))], "Note"),
    "a result twice": ([user("Hi"), assistant(use("a")), user(result("a", OK), result("a", {"text": "2nd"}))], "2nd"),
    "another vendor's id": ([user("Hi"), assistant(use("fn.find:0")), user(result("fn.find:0", OK))], '"ok"'),
    "one id in each turn": ([user("Hi"), *[assistant(use("0")), user(result("0", OK))] * 2], '"0"'),
    "an image in an answer": ([user("Draw"), assistant(PNG), user("Again")], "image omitted"),
    "an answer that is only thinking": ([user("Hi"), assistant(thought("hm", "c2ln")), user("Well?")], "c2ln"),
    "a begun answer that ends in a space": ([user("Hi"), assistant("It is ")], '"It is"'),
    "a greeting first": ([assistant("Welcome"), user("Hi")], "Welcome"),
    "an empty document": ([user("Read", media("document", "txt", b"", name="n"))], "it is empty"),
    "a JPEG called a PNG": ([user("Look", media("image", "png", b"\xff\xd8\xff\xe0"))], "jpeg"),
}


@pytest.mark.parametrize("title", REFUSED)
async def test_a_refused_history_is_mended(send, title):
    history, kept = REFUSED[title]
    assert kept in await send(history)


async def test_any_history_is_mended(send):
    chance = random.Random(7)
    for _ in range(60):
        history = []
        for _ in range(chance.randint(0, 6)):
            call_id = chance.choice(["a", "b", "c d", ""])
            items = chance.sample([OK, {"text": " "}, PNG, PDF], chance.randint(0, 2))
            answered = result(call_id, *items, status=chance.choice(["success", "error"]))
            if chance.random() < 0.5:
                history.append(user(*chance.choices(["Hi", "", PDF, answered, answered], k=chance.randint(1, 3))))
            else:
                blocks = ["So ", " ", PNG, thought("hm", "c2ln"), use(call_id), use("a")]
                history.append(assistant(*chance.choices(blocks[chance.choice([0, 4]) :][:4], k=chance.randint(1, 2))))
        await send([*history, user("Go")])


async def test_each_result_stays_with_its_call_when_ids_repeat(send):
    calls = assistant(use("x", "weather"), use("x", "tides"))
    results = user(result("x", {"text": "sunny"}), result("x", {"text": "low"}))
    _, asked, answered = json.loads(await send([user("Hi"), calls, results]))
    ids = [block.get("id") or block["toolUse"]["toolUseId"] for block in asked["content"]]
    for call_id, words, block in zip(ids, ["sunny", "low"], answered["content"], strict=True):
        assert f'"{call_id}"' in json.dumps(block) and words in json.dumps(block)


async def test_earlier_messages_are_sent_the_same_way_in_later_turns(send):
    history = [user("Read", PDF, PDF), assistant(use("a b")), user(result("a b", PDF))]
    first = json.loads(await send(history))
    second = json.loads(await send([*history, assistant(use("a b")), user(result("a b", PDF))]))
    assert second[:3] == first


async def test_documents_get_plain_names_of_their_own(server, make_model):
    server.respond = says("Hi")
    names = ["Q3  report.pdf", "Q3 report pdf", "Malmö", "報告", "x" * 300, "x" * 300]
    await read(make_model().stream([user(*(media("document", "pdf", name=name) for name in names))]))
    sent = [block["document"]["name"] for block in server.requests[0].json["messages"][0]["content"][1:]]
    assert sent == ["Q3 report pdf", "Q3 report pdf (2)", "Malmo", "document", "x" * 200, "x" * 196 + " (2)"]


async def test_another_vendor_gets_its_own_ids_back_and_is_told_of_an_empty_failure(server, make_model):
    server.respond = says("Hi")
    history = [user("Hi"), assistant(use("functions.find:0")), user(result("functions.find:0", status="error"))]
    await read(make_model(model_id="moonshot.kimi-k2-thinking").stream(history, TOOLS))
    [block] = server.requests[0].json["messages"][2]["content"]
    assert block["toolResult"] == {"toolUseId": "functions.find:0", "content": [{"text": "[The tool failed.]"}]}


async def test_a_blank_system_prompt_and_an_empty_description_are_left_out(server, make_model):
    needs_fields("cachePoint")
    server.respond = says("Hi")
    model = make_model(cache_config=CacheConfig())
    await read(model.stream([user("Hi")], [{**spec("a"), "description": ""}], " "))
    assert server.requests[0].json["system"] == []
    assert "description" not in server.requests[0].json["toolConfig"]["tools"][0]["toolSpec"]


async def test_the_earliest_documents_give_way_once_a_model_refuses_so_many(server, make_model):
    server.respond = in_turn(refuses("You can't include more than 5 documents in a request."))
    await read(make_model().stream([*[user("Read", PDF), assistant("Read")] * 6, user("Sum up", PDF)]))
    kinds = [list(message["content"][1]) for message in server.requests[1].json["messages"][::2]]
    assert kinds == [["text"]] * 2 + [["document"]] * 5


async def test_messages_of_one_role_are_joined_once_a_model_demands_it(server, make_model):
    server.respond = in_turn(refuses("A conversation must alternate between user and assistant roles."))
    await read(make_model(model_id=LLAMA).stream([user("One"), user("Two")]))
    assert server.requests[1].json["messages"] == [user("One", "Two")]


async def test_a_document_that_claude_cannot_read_fails_only_its_own_turn(server):
    server.respond = lambda request: anthropic_cases.PLAIN
    model = anthropic_cases.build(server.url)
    unreadable = user("Read", media("document", "txt", b"\xff\xfe", name="n"))
    with pytest.raises(TypeError, match="utf-8"):
        await read(model.stream([unreadable]))
    await read(model.stream([unreadable, user("Never mind")]))
    assert "Left out: document" in server.requests[0].json["messages"][0]["content"][1]["text"]


@pytest.mark.parametrize("streaming", [True, False])
def test_a_signature_with_no_words_goes_back_to_bedrock(server, make_model, streaming):
    needs_fields("reasoningContent")
    server.respond = in_turn(says(thought("", "c2ln"), use("a")))
    Agent(model=make_model(streaming=streaming), callback_handler=None)("Hi")
    assert server.requests[1].json["messages"][1]["content"][0] == thought("", "c2ln")


def test_a_signature_with_no_words_goes_back_to_anthropic(server):
    sealed = [{"type": "thinking", "thinking": ""}, {"type": "signature_delta", "signature": "c2ln"}]
    calling = anthropic_cases.answer(sealed, anthropic_cases.call("a", "weather", {}), stop="tool_use")
    server.respond = lambda request: calling if len(server.requests) == 1 else anthropic_cases.PLAIN
    Agent(model=anthropic_cases.build(server.url), callback_handler=None)("Hi")
    sent = server.requests[1].json["messages"][1]["content"][0]
    assert sent == {"type": "thinking", "thinking": "", "signature": "c2ln"}


@pytest.mark.parametrize("reason", ["malformed_tool_use", "malformed_model_output"])
@pytest.mark.parametrize("streaming", [True, False])
def test_malformed_output_is_an_error(server, make_model, reason, streaming):
    server.respond = says(stop_reason=reason)
    with pytest.raises(RuntimeError, match=reason):
        Agent(model=make_model(streaming=streaming), callback_handler=None)("Hi")


async def test_a_stream_that_ends_early_is_an_error(server, make_model):
    server.respond = lambda request: stream(list(opening({"text": "The refund is"}))[:-1])
    with pytest.raises(ModelNetworkException, match="incomplete"):
        await read(make_model().stream([user("Hi")]))


async def test_a_full_context_window_with_no_answer_is_an_overflow(server, make_model):
    server.respond = says(stop_reason="model_context_window_exceeded")
    with pytest.raises(ContextWindowOverflowException):
        await read(make_model().stream([user("Hi")]))
