"""The estimator, its prices and its results."""

from __future__ import annotations

import logging
import math
import sys
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..._base.extras import needs_extra
from ...hooks.events import AfterInvocationEvent, BeforeInvocationEvent
from ...hooks.registry import HookOrder
from ...middleware.stages import InvokeModelContext, InvokeModelStage
from ...plugins.plugin import Plugin
from ...types._invocation_context import InvocationContext, ModelUsage, _Label
from ...types.event_loop import Usage
from ...types.events import ModelStopReason, TypedEvent
from . import _earlier_usage

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ...multiagent.base import MultiAgentResult
    from ...types._agent_result import AgentResult

if sys.version_info < (3, 11):
    raise ImportError("The cost estimator needs Python 3.11, as its price list does. `usage_by_model` has the tokens.")

with needs_extra("cost-estimator"):
    import genai_prices

logger = logging.getLogger(__name__)

# The providers that the price list covers, with their names there.
_LISTED_AS = {"bedrock": "aws"} | {name: name for name in ("anthropic", "google", "mistral", "openai")}
# Each rate of a `ModelPrice`, with its name in the price list.
_RATES = {
    "input_per_million": "input_mtok",
    "output_per_million": "output_mtok",
    "cache_read_per_million": "cache_read_mtok",
    "cache_write_per_million": "cache_write_mtok",
}


@dataclass(frozen=True, kw_only=True)
class ModelPrice:
    """US dollars for a million tokens of one model.

    Attributes:
        model_id: The exact id.
        input_per_million: For input that is not cached.
        output_per_million: For output.
        cache_read_per_million: For input from the cache. By default, the price of input.
        cache_write_per_million: For input that goes into the cache. By default, the price of input.
        provider_name: Such as "bedrock". By default, the price holds at any provider.

    Raises:
        ValueError: The id is empty, or a price is negative or not a finite number.
    """

    model_id: str
    input_per_million: float
    output_per_million: float
    cache_read_per_million: float | None = None
    cache_write_per_million: float | None = None
    provider_name: str | None = None

    def __post_init__(self) -> None:
        if not (self.model_id and isinstance(self.model_id, str)):
            raise ValueError(f"model_id has to name a model, but it is {self.model_id!r}")
        for name in _RATES:
            rate = getattr(self, name)
            if not (_is_amount(rate) or (rate is None and "cache" in name)):
                raise ValueError(f"{name} must be a finite, non-negative number, not {rate!r}")


@dataclass(frozen=True, kw_only=True)
class ModelCostEstimate:
    """The cost of some tokens of one model. The last three fields are None if it has no known price.

    Attributes:
        provider_name: Who served the model, if that is known.
        model_id: The model, if it is known.
        usage: The tokens.
        cost_usd: Tokens times price.
        price: The rates that were applied.
        price_source: "user", or "genai-prices:<provider>/<model>" for the entry that matched.
    """

    provider_name: str | None
    model_id: str | None
    usage: Usage = field(hash=False)
    cost_usd: float | None
    price: ModelPrice | None
    price_source: str | None


@dataclass(frozen=True, kw_only=True)
class CostEstimate:
    """The cost of a request.

    Attributes:
        total_usd: The sum, or None if a part of it is unknown.
        models: The share of each model.
    """

    total_usd: float | None
    models: tuple[ModelCostEstimate, ...]

    @property
    def unpriced(self) -> tuple[ModelCostEstimate, ...]:
        """The shares that keep `total_usd` from being known."""
        return tuple(share for share in self.models if share.cost_usd is None)


class CostEstimateEvent(TypedEvent):
    """The stream event after a model call. Its "type" is "cost_estimate".

    Args:
        cost_estimate: The whole request up to now.
        model_call: This call alone.
    """

    def __init__(self, cost_estimate: CostEstimate, model_call: ModelCostEstimate) -> None:
        super().__init__({"type": "cost_estimate", "cost_estimate": cost_estimate, "model_call": model_call})


class GenAIPricesEstimator(Plugin):
    """Prices tokens by the list in the installed `genai-prices` package. It uses no network.

    As a plugin it adds a `CostEstimateEvent` after each model call, and carries a request's cost across its pauses.

    Args:
        prices: Prices that come before the list. One for a named provider comes before one for any provider.

    Raises:
        ValueError: Two prices are for the same model and provider.
    """

    name = "strands:genai-prices-estimator"

    def __init__(self, *, prices: Sequence[ModelPrice] = ()) -> None:
        super().__init__()
        self._own_prices: dict[tuple[str | None, str], ModelPrice] = {}
        for price in prices:
            if (price.provider_name, price.model_id) in self._own_prices:
                raise ValueError(f"There are two entries for one model, {price.model_id!r}. Keep one")
            self._own_prices[price.provider_name, price.model_id] = price
        # The package reads its list on first use, which should not hold up an event loop later.
        _list_price("anthropic", "any model")

    def init_agent(self, agent: Agent) -> None:
        """Add the middleware and the hooks. The agent calls this.

        Args:
            agent: The agent that is being built with this plugin.
        """
        agent.add_middleware(InvokeModelStage, self._with_estimates)
        agent.add_hook(_earlier_usage.restore, BeforeInvocationEvent, order=HookOrder.SDK_FIRST)
        agent.add_hook(_earlier_usage.store, AfterInvocationEvent, order=HookOrder.SDK_FIRST)

    def estimate(
        self, request: AgentResult | MultiAgentResult | InvocationContext | Iterable[ModelUsage]
    ) -> CostEstimate:
        """Price a request, with its sub-agents and its side calls. A later estimate of it includes the earlier ones.

        Args:
            request: A result, its `invocation_context`, or a list like `usage_by_model`.

        Raises:
            TypeError: It is none of those.
        """
        source: Any = getattr(request, "invocation_context", request)
        if source is None and request is not None:  # A result that was built by hand has no usage.
            return CostEstimate(total_usd=None, models=())
        shares = tuple(map(self._share, _usage_in(source)))
        costs: list[Any] = [share.cost_usd for share in shares]
        return CostEstimate(total_usd=None if None in costs else math.fsum(costs), models=shares)

    async def _with_estimates(self, call: InvokeModelContext, proceed: Any) -> AsyncGenerator[TypedEvent, None]:
        async with aclosing(proceed(call)) as events:
            async for event in events:
                yield event
                if isinstance(event, ModelStopReason) and call.invocation_context is not None:
                    provider, model_id = _Label.of(call.model)
                    try:
                        share = self._share(ModelUsage(provider_name=provider, model_id=model_id, usage=event.usage))
                        total = self.estimate(call.invocation_context)
                    except Exception:  # The answer is paid for, and must not be lost over its price.
                        logger.warning("The cost of a call to %r could not be estimated", model_id, exc_info=True)
                    else:
                        yield CostEstimateEvent(total, share)

    def _share(self, used: ModelUsage) -> ModelCostEstimate:
        price, source = (None, None) if used.model_id is None else self._price(used.provider_name, used.model_id)
        cost = None if price is None else _dollars(used.usage, price)
        return ModelCostEstimate(**vars(used), cost_usd=cost, price=price, price_source=source)

    def _price(self, provider: str | None, model_id: str) -> tuple[ModelPrice | None, str | None]:
        own = self._own_prices.get((provider, model_id)) or self._own_prices.get((None, model_id))
        return _list_price(provider, model_id) if own is None else (own, "user")


def _usage_in(source: object) -> list[ModelUsage]:
    if isinstance(source, InvocationContext):
        return _earlier_usage.usage_of_request(source)
    if isinstance(source, Iterable) and not isinstance(source, (str, bytes, Mapping)):
        records = list(source)
        if all(isinstance(record, ModelUsage) for record in records):
            return records
    raise TypeError(f"estimate takes a result, an InvocationContext or an iterable of ModelUsage, not {source!r}")


def _list_price(provider: str | None, model_id: str) -> tuple[ModelPrice | None, str | None]:
    if provider == "litellm":  # Its ids may begin with the provider. Without one, the list goes by the model's name.
        seller, _, listed_id = model_id.partition("/") if "/" in model_id else ("", "", model_id)
    elif provider in _LISTED_AS:
        seller = _LISTED_AS[provider]
        listed_id = model_id
    else:
        return None, None
    try:
        entry = genai_prices.calc_price(genai_prices.Usage(), listed_id, provider_id=seller or None)
    except LookupError:
        return None, None
    rates: dict[str, Any] = {}
    for name, listed_name in _RATES.items():
        if (rate := getattr(entry.model_price, listed_name, None)) is not None:
            # Totals do not show which calls were long enough for a higher tier, so the lowest one is used.
            rates[name] = float(getattr(rate, "base", rate))
    charges_by_request = getattr(entry.model_price, "requests_kcount", None) is not None
    if charges_by_request or not {"input_per_million", "output_per_million"} <= rates.keys():
        return None, None
    price = ModelPrice(model_id=model_id, provider_name=provider, **rates)
    return price, f"genai-prices:{entry.provider.id}/{entry.model.id}"


def _dollars(usage: Usage, price: ModelPrice) -> float:
    cached = [
        (usage.get("cacheReadInputTokens", 0), price.cache_read_per_million),
        (usage.get("cacheWriteInputTokens", 0), price.cache_write_per_million),
    ]
    fresh = usage["inputTokens"]
    # Some providers count cached tokens within the input, and then the total has nothing on top.
    if usage["totalTokens"] == fresh + usage["outputTokens"]:
        fresh = max(0, fresh - sum(tokens for tokens, _ in cached))
    items = [(fresh, price.input_per_million), *cached, (usage["outputTokens"], price.output_per_million)]
    return sum(tokens * (price.input_per_million if rate is None else rate) for tokens, rate in items) / 1e6


def _is_amount(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value <= sys.float_info.max
