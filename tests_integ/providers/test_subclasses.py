"""A subclass's own way of writing messages reaches the server."""

import pytest

from strands import models
from strands.models import CacheConfig
from tests_integ.providers.comparison import CLAUDE, ask, assistant, point, user
from tests_integ.providers.wires import WIRES, Turn


def thought(text):
    return {"reasoningContent": {"reasoningText": {"text": text}}}


def sending_reasoning_back(base):
    class Model(base):
        @classmethod
        def _format_regular_messages(cls, messages, **kwargs):
            written = super()._format_regular_messages(messages, **kwargs)
            stored = [message for message in messages if message["role"] == "assistant"]
            answers = [message for message in written if message["role"] == "assistant"]
            for message, answer in zip(stored, answers, strict=True):
                answer["reasoning_content"] = message["content"][0]["reasoningContent"]["reasoningText"]["text"]
            return written

    return Model


@pytest.mark.parametrize("provider", ["openai", "litellm", "sagemaker"])
async def test_an_override_of_format_regular_messages_is_sent(provider, server):
    server.respond = WIRES[provider].answering(Turn("Yes"))
    model = WIRES[provider].build(server.url)
    model.__class__ = sending_reasoning_back(type(model))
    await ask(model, [user("a"), assistant(thought("one")), user("b"), assistant(thought("two"), "So"), user("c")])
    sent = server.requests[0].json["messages"]
    assert [message.get("reasoning_content") for message in sent] == [None, None, "two", None]


def test_litellms_cache_points_outlast_an_override_that_knows_nothing_of_them():
    class Model(models.LiteLLMModel):
        @classmethod
        def _format_regular_messages(cls, messages, **kwargs):
            write = cls.format_request_message_content
            return [{"role": each["role"], "content": [write(b) for b in each["content"]]} for each in messages]

    request = Model(model_id=CLAUDE, cache_config=CacheConfig()).format_request([user("a", point(), "b")])
    assert ["cache_control" in part for part in request["messages"][0]["content"]] == [True, False]
