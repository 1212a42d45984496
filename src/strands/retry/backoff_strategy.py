"""How the wait grows from one failed attempt to the next. All times are in seconds."""

import math
import sys
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

JitterKind = Literal["none", "full", "equal", "decorrelated"]


@dataclass(frozen=True, kw_only=True)
class BackoffContext:
    """A run of failures so far.

    Attributes:
        attempt: How many attempts have failed, from 1.
        elapsed: Time since the first of them.
        last_delay: The previous wait, if there was one.
    """

    attempt: int
    elapsed: float
    last_delay: float | None = None


class BackoffStrategy(Protocol):
    """Anything with `next_delay` can pace a `ModelRetryStrategy`."""

    def next_delay(self, context: BackoffContext) -> float:
        """Return how long to wait before the next attempt.

        Args:
            context: The failures so far, and the previous wait.
        """
        ...


class ConstantBackoff:
    """Always waits `delay`.

    Args:
        delay: Seconds between attempts.

    Raises:
        ValueError: It is negative, or is no finite number.
    """

    def __init__(self, *, delay: float = 1) -> None:
        self._delay = _amount("delay", delay)

    def next_delay(self, context: BackoffContext) -> float:
        """Return `delay`, however many attempts have failed.

        Args:
            context: The failures so far, and the previous wait.
        """
        _attempt(context)
        return self._delay


class _CappedBackoff:
    """The cap and the jitter that growing waits share.

    Args:
        base_delay: Seconds to wait after the first failure, before jitter.
        max_delay: The most seconds to wait. `math.inf` means no cap.
        jitter: How the wait is drawn at random: "full" from zero up to it, "equal" from half of it, and "decorrelated"
            from `base_delay` up to three times the previous wait. "none" takes it as it is.

    Raises:
        ValueError: A number is negative, or the jitter is unknown.
    """

    def __init__(self, *, base_delay: float = 1, max_delay: float = 30, jitter: JitterKind = "full") -> None:
        if jitter not in get_args(JitterKind):
            raise ValueError(f"jitter must be one of {get_args(JitterKind)}, not {jitter!r}")
        self._jitter = jitter
        self._base_delay = _amount("base_delay", base_delay)
        # An infinite cap means none, yet every wait has to stay finite.
        self._max_delay = sys.float_info.max if max_delay == math.inf else _amount("max_delay", max_delay, finite=False)

    def _delay(self, factor: float, previous: float | None) -> float:
        """Scale the base delay, cap it, and draw from the range that the jitter allows."""
        high = min(self._base_delay * factor, self._max_delay) if self._base_delay else 0.0
        if self._jitter == "none":
            return high

        import random  # The default strategy has no jitter, and starts faster without this.

        low = high / 2 if self._jitter == "equal" else 0.0
        if self._jitter == "decorrelated" and previous is not None:
            low = self._base_delay
            high = max(low, min(3 * previous, self._max_delay))
        return low + random.random() * (high - low)


class LinearBackoff(_CappedBackoff):
    """Waits `base_delay * attempt`, up to `max_delay`, before jitter.

    Args:
        base_delay: Seconds to wait after the first failure, before jitter.
        max_delay: The most seconds to wait. `math.inf` means no cap.
        jitter: How the wait is drawn at random: "full" from zero up to it, "equal" from half of it, and "decorrelated"
            from `base_delay` up to three times the previous wait. "none" takes it as it is.

    Raises:
        ValueError: A number is negative, or the jitter is unknown.
    """

    def next_delay(self, context: BackoffContext) -> float:
        """Return a wait that grows by `base_delay` with each failure.

        Args:
            context: The failures so far, and the previous wait.
        """
        return self._delay(_attempt(context), context.last_delay)


class ExponentialBackoff(_CappedBackoff):
    """Waits `base_delay * multiplier ** (attempt - 1)`, up to `max_delay`, before jitter.

    Args:
        base_delay: Seconds to wait after the first failure, before jitter.
        max_delay: The most seconds to wait. `math.inf` means no cap.
        multiplier: The factor from one wait to the next.
        jitter: How the wait is drawn at random: "full" from zero up to it, "equal" from half of it, and "decorrelated"
            from `base_delay` up to three times the previous wait. "none" takes it as it is.

    Raises:
        ValueError: A number is negative, or the jitter is unknown.
    """

    def __init__(
        self, *, base_delay: float = 1, max_delay: float = 30, multiplier: float = 2, jitter: JitterKind = "full"
    ) -> None:
        super().__init__(base_delay=base_delay, max_delay=max_delay, jitter=jitter)
        self._multiplier = _amount("multiplier", multiplier)

    def next_delay(self, context: BackoffContext) -> float:
        """Return a wait that grows by the factor `multiplier` with each failure.

        Args:
            context: The failures so far, and the previous wait.
        """
        try:
            factor = math.pow(self._multiplier, _attempt(context) - 1)
        except OverflowError:
            factor = math.inf
        return self._delay(factor, context.last_delay)


def _amount(name: str, value: float, *, finite: bool = True) -> float:
    if isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value < math.inf:
        return value
    raise ValueError(f"{name} must be a non-negative {'finite ' if finite else ''}number, not {value!r}")


def _attempt(context: BackoffContext) -> int:
    if type(context.attempt) is int and context.attempt >= 1:
        return context.attempt
    raise ValueError(f"attempt must be an integer >= 1, not {context.attempt!r}")
