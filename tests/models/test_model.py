"""What a custom model gets from the `Model` base class, and what it is sent."""

import copy

import pytest

from strands.event_loop.streaming import process_stream, stream_messages
from strands.models import CacheConfig, Model, ModelCapabilities, ModelInfo, ModelLimits
from strands.types._invocation_context import InvocationContext


class Parrot(Model):
    def __init__(self, **config):
        self.config, self.sent = config, []

    def get_config(self):
        return self.config

    def update_config(self, **config):
        self.config.update(config)

    async def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        self.sent.append(messages)
        yield {"contentBlockDelta": {"delta": {"text": "Polly"}}}
        yield {"contentBlockStop": {}}

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError


def user(*content):
    return {"role": "user", "content": list(content)}


@pytest.mark.parametrize(
    "model_id",
    [
        "claude-haiku-4-5",
        "eu.anthropic.claude-haiku-4-5-20251001-v1:0",
        "arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-haiku-4-5-20251001-v1:0",
    ],
)
def test_a_model_is_known_under_any_spelling(model_id):
    assert Parrot(model_id=model_id).model_info.limits == ModelLimits(context_window=200_000, max_output_tokens=64_000)


def test_settings_override_the_catalog():
    model = Parrot(model_id="claude-haiku-4-5", context_window_limit=1000)
    assert model.estimate_utilization(250) == 0.25
    model.update_config(model_info=ModelInfo(limits=ModelLimits(context_window=500)))
    assert model.model_info.limits == ModelLimits(context_window=500, max_output_tokens=64_000)


def test_an_unknown_window_is_assumed_with_a_warning():
    with pytest.warns(UserWarning, match="context_window_limit"):
        assert Parrot().estimate_utilization(100_000) == 0.5


async def test_tokens_are_estimated_from_length():
    assert await Parrot().count_tokens([user({"text": "x" * 40})], system_prompt="y" * 8) == 12


async def test_a_summary_is_asked_for_after_the_conversation():
    model = Parrot()
    summary = await model.summarize([user({"text": "Hi"})], instructions="One word.")
    assert summary.content == [{"summary": {"provider": None, "text": "Polly"}}]
    assert model.sent[0][-1]["content"][-1]["text"].endswith("One word.")


async def test_a_model_is_sent_only_what_it_can_take_and_the_history_stays():
    model = Parrot(model_info=ModelInfo(capabilities=ModelCapabilities(accepted_mime_types=())))
    foreign = {"reasoningText": {"text": "hm", "signature": "s"}, "providerData": {"provider": "gemini"}}
    history = [
        user({"image": {"format": "png", "source": {"bytes": b"1"}}}) | {"tracking_id": "t"},
        {"role": "assistant", "content": [{"reasoningContent": foreign}, {"text": " "}]},
    ]
    before = copy.deepcopy(history)
    async for _ in stream_messages(model, None, history, []):
        pass

    picture, thought = model.sent[0]
    assert picture == user({"text": "[image omitted: this model can't read image/png]"})
    assert thought["content"] == [{"reasoningContent": {"reasoningText": {"text": "hm"}}}, {"text": "[blank text]"}]
    assert history == before


def test_a_cache_section_cannot_outlive_an_earlier_one():
    with pytest.raises(ValueError, match="tools_ttl.*messages_ttl"):
        CacheConfig(tools_ttl="5m", messages_ttl="1h")


async def test_usage_is_charged_to_the_model_that_was_called():
    context, model = InvocationContext.open(None, None), Parrot(model_id="polly")
    async for _ in stream_messages(model, None, [user({"text": "Hi"})], [], invocation_context=context):
        pass
    async for _ in process_stream(model.stream([]), invocation_context=context, model_key=("zoo", "lory")):
        pass
    assert [(m.provider_name, m.model_id) for m in context.usage_by_model] == [(None, "polly"), ("zoo", "lory")]
