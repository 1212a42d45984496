"""What a retry strategy decides."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RetryDecision:
    """Whether to try again. A retry needs `wait`, in seconds."""

    retry: bool
    wait: float | None = None

    def __post_init__(self) -> None:
        if self.retry and (self.wait is None or not 0 <= self.wait < math.inf):
            raise ValueError(f"wait must be a non-negative finite number of seconds to retry, not {self.wait!r}")
