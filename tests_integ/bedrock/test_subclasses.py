"""The methods that applications override in a subclass of BedrockModel."""

import copy

import pytest

from strands import Agent
from strands.models import BedrockModel, CacheConfig
from tests_integ.bedrock.cases import CLAUDE, GUARDED, says
from tests_integ.vendors.content import assistant, point, result, use, user


@pytest.mark.parametrize("streaming", [True, False])
def test_an_override_of_the_messages_formatter_decides_what_is_sent(server, streaming):
    class Guarded(BedrockModel):
        def _format_bedrock_messages(self, messages, *args):
            formatted = super()._format_bedrock_messages(messages, *args)
            formatted[-1]["content"] = [{"guardContent": {"text": block}} for block in formatted[-1]["content"]]
            return formatted

    server.respond = says("Hi")
    agent = Agent(model=Guarded(endpoint_url=server.url, streaming=streaming), callback_handler=None)
    agent("Check this")
    assert server.requests[0].json["messages"][0]["content"] == [{"guardContent": {"text": {"text": "Check this"}}}]
    assert agent.messages[0]["content"] == [{"text": "Check this"}]


def test_the_messages_formatter_gets_three_arguments_and_gives_marked_messages():
    seen = []

    class Watched(BedrockModel):
        def _format_bedrock_messages(self, messages, dynamic_trailing_blocks, system_cache_points):
            formatted = super()._format_bedrock_messages(messages, dynamic_trailing_blocks, system_cache_points)
            seen.append((dynamic_trailing_blocks, system_cache_points, [list(b) for b in formatted[0]["content"]]))
            return formatted

    model = Watched(model_id=CLAUDE, cache_config=CacheConfig(), guardrail_latest_message=True, **GUARDED)
    model.format_request([user("Hi", "It is noon")], None, [{"text": "Be brief."}], dynamic_trailing_blocks=1)
    assert seen == [(1, 1, [["guardContent"], ["cachePoint"], ["guardContent"]])]


def test_an_override_of_the_block_formatter_sees_each_block_and_each_item_of_a_result():
    class Masked(BedrockModel):
        def _format_request_message_content(self, content):
            if content.get("text") == "drop":
                return None
            if "text" in content:
                return {"text": content["text"].replace("secret", "***")}
            return super()._format_request_message_content(content)

    history = [user("a secret", "drop"), assistant(use("a")), user(result("a", {"text": "secret too"}))]
    first, _, last = Masked().format_request(history)["messages"]
    assert first["content"] == [{"text": "a ***"}]
    assert last["content"][0]["toolResult"]["content"] == [{"text": "*** too"}]


def test_the_history_is_not_changed_when_an_override_returns_it():
    class Raw(BedrockModel):
        def _format_bedrock_messages(self, messages, *args):
            return messages

    history = [user(f"Part {number}", point()) for number in range(6)]
    before = copy.deepcopy(history)
    with pytest.warns(UserWarning, match="cache points"):
        sent = Raw().format_request(history)["messages"]
    assert [len(message["content"]) for message in sent] == [1, 1, 2, 2, 2, 2]
    assert history == before
