"""What a retry strategy decides."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RetryDecision:
    """Whether to try again, and when.

    Attributes:
        retry: True calls the model again. False lets the error reach the caller.
        wait: Seconds to sleep first. A retry needs it, even if it is 0.

    Raises:
        ValueError: A retry has no `wait`, or a negative or infinite one.
    """

    retry: bool
    wait: float | None = None

    def __post_init__(self) -> None:
        if self.retry and (self.wait is None or not 0 <= self.wait < math.inf):
            raise ValueError(f"wait must be a non-negative finite number of seconds to retry, not {self.wait!r}")
