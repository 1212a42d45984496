"""The tokens that a request used before it paused. The call that resumes it has a new context, which starts at zero."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from ..._base.replay import unique_hex
from ...plugins._carried import Carried
from ...types._invocation_context import InvocationContext, ModelUsage

if TYPE_CHECKING:
    from ...hooks.events import AfterInvocationEvent, BeforeInvocationEvent

_carried = Carried("cost-estimator")


@dataclass
class _History:
    """What is known of one context.

    Attributes:
        name: Stands for the context in a stored record.
        earlier: The usage of the contexts before it, as JSON, by their names.
    """

    name: str = field(default_factory=unique_hex)
    earlier: dict[str, list[dict[str, Any]]] = field(default_factory=dict)


_histories: WeakKeyDictionary[InvocationContext, _History] = WeakKeyDictionary()


def usage_of_request(context: InvocationContext) -> list[ModelUsage]:
    """Add up the usage of each model, over this context and those before it."""
    history = _histories.get(context)
    calls = [] if history is None else list(history.earlier.values())
    totals: dict[tuple[str | None, str | None], Any] = {}
    for share in [*(ModelUsage(**fields) for call in calls for fields in call), *context.usage_by_model]:
        total = totals.setdefault((share.provider_name, share.model_id), {})
        for kind, count in share.usage.items():
            total[kind] = total.get(kind, 0) + count
    return [
        ModelUsage(provider_name=provider, model_id=model, usage=usage) for (provider, model), usage in totals.items()
    ]


def restore(event: BeforeInvocationEvent) -> None:
    stored = _carried.begin(event)
    if stored is None or event.invocation_context is None:
        return
    history = _histories.setdefault(event.invocation_context, _History())
    # A caller may pass the paused call's own context again, which has its tokens still.
    stored.pop(history.name, None)
    for name, usage in stored.items():
        # Agents that shared a context have each stored it, and the one that paused last saw the most.
        history.earlier[name] = max(usage, history.earlier.get(name, []), key=_tokens_in)


def store(event: AfterInvocationEvent) -> None:
    record = None
    if event.invocation_context is not None and _carried.goes_on(event):
        history = _histories.setdefault(event.invocation_context, _History())
        record = {**history.earlier, history.name: [asdict(each) for each in event.invocation_context.usage_by_model]}
    _carried.end(event, record)


def _tokens_in(usage: list[dict[str, Any]]) -> int:
    return sum(sum(share["usage"].values()) for share in usage)
