"""Each wire format against a real server. The model has 135M parameters: this tests the wire, not judgement."""

import pytest
from pydantic import BaseModel

from strands.types.exceptions import ContextWindowOverflowException
from tests_integ.providers.nested_approval import ANSWERS, build_parent

MAX_TOKENS = 60


def chat_completions(url):
    from strands.models.openai import OpenAIModel

    client_args = {"base_url": f"{url}/v1", "api_key": "unused"}
    return OpenAIModel(client_args=client_args, model_id="smol", params={"max_tokens": MAX_TOKENS})


def responses(url):
    from strands.models.openai_responses import OpenAIResponsesModel

    client_args = {"base_url": f"{url}/v1", "api_key": "unused"}
    return OpenAIResponsesModel(client_args=client_args, model_id="smol", params={"max_output_tokens": MAX_TOKENS})


def anthropic_messages(url):
    from strands.models.anthropic import AnthropicModel

    return AnthropicModel(client_args={"base_url": url, "api_key": "unused"}, model_id="smol", max_tokens=MAX_TOKENS)


def llama_native(url):
    from strands.models.llamacpp import LlamaCppModel

    return LlamaCppModel(base_url=url, model_id="smol", params={"max_tokens": MAX_TOKENS})


def ollama(url):
    from strands.models.ollama import OllamaModel

    return OllamaModel(url, model_id="smol", temperature=0, max_tokens=MAX_TOKENS, options={"num_ctx": 1024})


@pytest.fixture(params=[chat_completions, responses, anthropic_messages, llama_native, ollama])
def make_model(request):
    url = request.getfixturevalue("ollama_server" if request.param is ollama else "llama_server")
    return lambda: request.param(url)


def blocks(messages, kind):
    return [block[kind] for message in messages for block in message["content"] if kind in block]


@pytest.mark.parametrize("answer", ANSWERS)
def test_nested_approval(make_model, answer):
    deleted = []
    parent = build_parent(make_model, deleted)

    paused = parent("Delete old.log")
    assert paused.stop_reason == "interrupt"
    (question,) = paused.interrupts
    assert question.tool_use["name"] == "delete_tool"
    assert "old.log" in question.tool_use["input"]["path"]
    assert deleted == []

    done = parent([question.respond(answer)], limits={"turns": 4})  # A small model can go round for ever.
    assert done.stop_reason == "end_turn"
    assert deleted == ([question.tool_use["input"]["path"]] if answer == "APPROVE" else [])
    (report,) = blocks(parent.messages, "toolResult")
    assert report["status"] == "success"
    assert ("deleted" if answer == "APPROVE" else "rejected") in report["content"][0]["text"].lower()
    assert done.metrics.accumulated_usage["outputTokens"] > 0


@pytest.mark.parametrize("build", [chat_completions, responses, anthropic_messages, llama_native])
async def test_a_prompt_beyond_the_window_is_an_overflow(llama_server, build):
    """Ollama is left out: it cuts such a prompt short."""
    with pytest.raises(ContextWindowOverflowException):
        async for _ in build(llama_server).stream([{"role": "user", "content": [{"text": "many words " * 1500}]}]):
            pass


async def test_ollama_holds_the_model_to_a_schema(ollama_server):
    class Verdict(BaseModel):
        is_animal: bool

    prompt = [{"role": "user", "content": [{"text": "Is a cat an animal?"}]}]
    events = [event async for event in ollama(ollama_server).structured_output(Verdict, prompt)]
    assert isinstance(events[-1]["output"], Verdict)
