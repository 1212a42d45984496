"""The default strategy."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .router import RoutingCandidate
    from .strategy import RoutingAttempt, RoutingContext


class FallbackStrategy:
    """Goes down the list. Within one request, a model that keeps failing moves behind those that fail less."""

    async def select(self, context: RoutingContext, **kwargs: Any) -> RoutingCandidate | None:
        """Choose among the candidates that have not failed since the last success of any model.

        Args:
            context: The request, the candidates, and the attempts so far.
            **kwargs: Accepted for subclasses, and not used.
        """

        def failures_in_a_row(candidate: RoutingCandidate) -> int:
            return len(_latest_failures(each for each in context.attempts if each.candidate is candidate))

        untried = [each for each in context.candidates if not _has_just_failed(each, context.attempts)]
        return min(untried, key=failures_in_a_row, default=None)


def _latest_failures(attempts: Iterable[RoutingAttempt]) -> list[RoutingAttempt]:
    return list(takewhile(lambda attempt: attempt.exception is not None, reversed(list(attempts))))


def _has_just_failed(candidate: RoutingCandidate, attempts: Iterable[RoutingAttempt]) -> bool:
    return any(attempt.candidate is candidate for attempt in _latest_failures(attempts))
