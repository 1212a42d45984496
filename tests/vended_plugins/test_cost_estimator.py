"""Pricing a request. A scripted call takes as many input tokens as it has messages, and one output token."""

import pytest

from strands import Agent, ModelUsage
from strands.multiagent import GraphBuilder
from strands.testing import ScriptedModel, tool_call
from tests.restarts import Desk, desk  # noqa: F401

pytest.importorskip("genai_prices", reason="needs the cost-estimator extra, and Python 3.11")

from strands.vended_plugins.cost_estimator import GenAIPricesEstimator, ModelPrice

PAYS_TWICE = [tool_call("pay", amount=1), tool_call("pay", amount=2), "Done."]


def estimator():
    """An input token costs one dollar, and an output token a hundred."""
    return GenAIPricesEstimator(prices=[ModelPrice(model_id="scripted", input_per_million=1e6, output_per_million=1e8)])


def used(provider, model_id, **tokens):
    usage = {"inputTokens": 1000, "outputTokens": 100, "totalTokens": 1100, **tokens}
    return [ModelUsage(provider_name=provider, model_id=model_id, usage=usage)]


async def test_each_model_call_is_followed_by_its_cost_and_the_total():
    agent = Agent(ScriptedModel([tool_call("unknown"), "Done."]), plugins=[estimator()], callback_handler=None)
    events = [event async for event in agent.stream_async("Go.") if event.get("type") == "cost_estimate"]
    assert [(each["model_call"].cost_usd, each["cost_estimate"].total_usd) for each in events] == [
        (101, 101),
        (103, 204),
    ]
    assert agent.state.get() == {}


@pytest.mark.parametrize(
    ("provider", "model_id", "source"),
    [
        ("openai", "gpt-4o", "genai-prices:openai/gpt-4o"),
        ("litellm", "openai/gpt-4o", "genai-prices:openai/gpt-4o"),
        ("litellm", "gpt-4o", "genai-prices:openai/gpt-4o"),
        ("bedrock", "amazon.nova-lite-v1:0", "genai-prices:aws/amazon.nova-lite-v1:0"),
    ],
)
def test_list_prices_come_from_the_installed_package(provider, model_id, source):
    [share] = GenAIPricesEstimator().estimate(used(provider, model_id)).models
    assert share.price_source == source
    assert share.cost_usd == pytest.approx(share.price.input_per_million / 1e3 + share.price.output_per_million / 1e4)
    assert share.cost_usd > 0


@pytest.mark.parametrize(("provider", "model_id"), [("ollama", "gpt-4o"), ("openai", "no-such-model"), (None, None)])
def test_one_unknown_price_makes_the_total_unknown(provider, model_id):
    estimate = GenAIPricesEstimator().estimate(used("openai", "gpt-4o") + used(provider, model_id))
    assert estimate.total_usd is None
    assert [share.model_id for share in estimate.unpriced] == [model_id]


@pytest.mark.parametrize("tokens", [{}, {"inputTokens": 300}], ids=["within the input", "beside the input"])
def test_cached_tokens_are_charged_once(tokens):
    rates = {"input_per_million": 2e6, "output_per_million": 0, "cache_read_per_million": 1e6}
    prices = [
        ModelPrice(model_id="m", input_per_million=9, output_per_million=9),
        ModelPrice(model_id="m", provider_name="p", **rates),
    ]
    usage = used("p", "m", cacheReadInputTokens=500, cacheWriteInputTokens=200, **tokens)
    assert GenAIPricesEstimator(prices=prices).estimate(usage).total_usd == 300 * 2 + 500 + 200 * 2


@pytest.mark.parametrize("rate", [-1, float("nan"), float("inf"), True, None, "3"])
def test_a_price_has_to_be_an_amount(rate):
    with pytest.raises(ValueError, match="input_per_million"):
        ModelPrice(model_id="m", input_per_million=rate, output_per_million=1)


@pytest.mark.parametrize("same_context", [False, True])
def test_the_estimate_carries_across_pauses_and_ends_with_the_request(desk, same_context):  # noqa: F811
    results = [desk.start(lambda: {"model": ScriptedModel([*PAYS_TWICE, "Next."]), "plugins": [estimator()]})]
    totals = [estimator().estimate(results[0]).total_usd]
    for _ in range(2):
        results.append(desk.approve(invocation_context=results[-1].invocation_context if same_context else None))
        totals.append(estimator().estimate(results[-1]).total_usd)
    assert totals == [101, 204, 309]
    assert estimator().estimate(desk.restart()("More.")).total_usd == 107


def test_a_caller_and_its_sub_agent_do_not_carry_the_same_tokens_twice(desk):  # noqa: F811
    def options():
        clerk = desk.clerk(model=ScriptedModel(PAYS_TWICE), name="clerk", plugins=[estimator()])
        boss = ScriptedModel([tool_call("clerk", input="Pay."), "Done."])
        return {"model": boss, "tools": [clerk.as_tool()], "plugins": [estimator()]}

    result = desk.start(options)
    while result.stop_reason == "interrupt":
        result = desk.approve()
    assert estimator().estimate(result).total_usd == 309 + 204


def test_the_nodes_of_a_graph_carry_their_cost(tmp_path):
    builder = GraphBuilder()
    for name in ("a", "b"):
        builder.add_node(Desk("memory", tmp_path).clerk(model=ScriptedModel(PAYS_TWICE), plugins=[estimator()]), name)
    graph = builder.build()
    result = graph("Go.")
    while result.interrupts:
        result = graph([question.approve() for question in result.interrupts])
    assert estimator().estimate(result).total_usd == 2 * 309
