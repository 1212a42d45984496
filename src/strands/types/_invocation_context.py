"""The usage and the limits of one request, shared by every agent that works on it."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from typing_extensions import Required

from .event_loop import StopReason, Usage

if TYPE_CHECKING:
    from .agent import Limits

_TOKEN_KINDS = ("inputTokens", "outputTokens", "totalTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
# Each limit with the count that it caps, in the order in which they are reported.
_COUNT_OF = {
    "turns": "turns_taken",
    "total_tokens": "totalTokens",
    "output_tokens": "outputTokens",
    "structured_output_attempts": "failed_outputs",
}

_counting = threading.Lock()


class InvocationContextUsage(Usage):
    """Tokens, and the number of cycles that used them.

    Attributes:
        turns_taken: How many cycles have run, in all agents that share the context.
    """

    turns_taken: Required[int]


@dataclass(frozen=True, kw_only=True)
class ModelUsage:
    """The tokens that went to one model.

    Attributes:
        provider_name: Such as "bedrock". None for a custom model.
        model_id: The model's id, or the name of its endpoint. None if its config gives neither.
        usage: The token counts.
    """

    provider_name: str | None
    model_id: str | None
    usage: Usage = field(hash=False)


class _Label(NamedTuple):
    """The heading under which a model's tokens are added up. Models with equal labels share one `ModelUsage`."""

    provider_name: str | None
    model_id: str | None

    @classmethod
    def of(cls, model: Any) -> _Label:
        try:
            config = model.get_config()
            # Some providers, such as SageMaker, know a model only by its endpoint.
            model_id = _text_field(config, "model_id") or _text_field(config, "endpoint_name")
        except Exception:  # A custom model's `get_config` may be a stub that raises.
            model_id = None
        return cls(_text_field(model, "_provider_name"), model_id)


def _text_field(holder: Any, name: str) -> str | None:
    value = holder.get(name) if isinstance(holder, dict) else getattr(holder, name, None)
    return value if isinstance(value, str) else None


class InvocationContext:
    """Pass it as `invocation_context=` to make another call count towards the same totals and limits."""

    _parent: InvocationContext | None
    _limits: Mapping[str, Any]
    _is_auxiliary: bool
    _counts: dict[str, int]
    _by_model: dict[_Label, dict[str, int]]

    def __init__(self) -> None:
        raise TypeError("An InvocationContext is created by the SDK. Take it from a result, an event or a ToolContext.")

    @classmethod
    def open(cls, given: InvocationContext | None, limits: Limits | None) -> InvocationContext:
        """Give the context of a call that was passed these two. Its own limits bind it beside the given ones.

        Args:
            given: The context of another call, towards which this one also counts.
            limits: Caps for this call alone.

        Raises:
            TypeError: `given` is no context, or a limit is unknown or is not a positive int.
        """
        if given is not None and not isinstance(given, InvocationContext):
            raise TypeError(f"invocation_context must be an InvocationContext from the SDK, not {type(given).__name__}")
        if limits:
            _check(limits)
        elif given is not None:
            return given
        return cls._under(given, dict(limits or {}), auxiliary=False)

    @classmethod
    def _under(cls, parent: InvocationContext | None, limits: Mapping[str, Any], auxiliary: bool) -> InvocationContext:
        context = object.__new__(cls)
        counts = {"turns_taken": 0, "inputTokens": 0, "outputTokens": 0, "totalTokens": 0, "failed_outputs": 0}
        vars(context).update(_parent=parent, _limits=limits, _is_auxiliary=auxiliary, _counts=counts, _by_model={})
        return context

    @property
    def usage(self) -> InvocationContextUsage:
        """A copy of the totals so far."""
        counts = self._counts.copy()
        del counts["failed_outputs"]
        return cast(InvocationContextUsage, counts)

    @property
    def usage_by_model(self) -> list[ModelUsage]:
        """The same tokens for each model, in order of first use."""
        return [
            ModelUsage(provider_name=provider, model_id=model_id, usage=cast(Usage, usage.copy()))
            for (provider, model_id), usage in self._by_model.copy().items()
        ]

    def auxiliary(self) -> InvocationContext:
        """Give a context for side calls, such as summaries: their tokens count, but they take no turn and no limit."""
        return self._under(self, {}, auxiliary=True)

    def record_usage(self, usage: Mapping[str, Any], model: Any) -> None:
        """Count the tokens of one model call.

        Args:
            usage: The counts, under the keys of `Usage`.
            model: The model that was called, whose provider and id label them in `usage_by_model`.
        """
        label = _Label.of(model)
        counted = [(kind, usage[kind]) for kind in _TOKEN_KINDS if usage.get(kind) is not None]
        context: InvocationContext | None = self
        with _counting:
            while context is not None:
                context = context._add_tokens(label, counted)  # noqa: SLF001

    def count(self, name: str) -> None:
        """Add one to a count that limits are checked against.

        Args:
            name: "turns_taken" or "failed_outputs".
        """
        with _counting:
            for counts, _ in self._budgets():
                counts[name] += 1

    def exhausted(self) -> StopReason | None:
        """Give the stop reason of the first limit that has been reached."""
        if not self._limits and self._parent is None:
            return None
        for limit, count in _COUNT_OF.items():
            if any(limit in limits and counts[count] >= limits[limit] for counts, limits in self._budgets()):
                return cast(StopReason, f"limit_{limit}")
        return None

    def _budgets(self) -> Iterator[tuple[dict[str, int], Mapping[str, Any]]]:
        yield self._counts, self._limits
        if self._parent is not None and not self._is_auxiliary:
            yield from self._parent._budgets()  # noqa: SLF001

    def _add_tokens(self, label: _Label, counted: list[tuple[str, int]]) -> InvocationContext | None:
        counts = self._counts
        of_model = self._by_model.setdefault(label, {})
        for kind, count in counted:
            counts[kind] = counts.get(kind, 0) + count
            of_model[kind] = of_model.get(kind, 0) + count
        return self._parent


def _check(limits: Mapping[str, Any]) -> None:
    if unknown := sorted(limits.keys() - _COUNT_OF.keys()):
        raise TypeError(f"limits keys {unknown} are not recognized limits. Choose from {list(_COUNT_OF)}")
    for name, value in limits.items():
        if type(value) is not int or value < 1:
            raise TypeError(f"limits[{name!r}] must be a positive int, got {value!r}")


def has_any_limit(context: InvocationContext) -> bool:
    return any(has_limit(context, name) for name in _COUNT_OF)


def has_limit(context: InvocationContext, name: str) -> bool:
    """Tell whether the call, or one whose budget it shares, was given this limit."""
    return any(name in limits for _, limits in context._budgets())  # noqa: SLF001
