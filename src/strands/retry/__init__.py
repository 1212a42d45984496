"""When to call a model again after a failure, and how long to wait first."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .backoff_strategy import (
        BackoffContext,
        BackoffStrategy,
        ConstantBackoff,
        ExponentialBackoff,
        JitterKind,
        LinearBackoff,
    )
    from .model_retry_strategy import ModelRetryStrategy
    from .retry_strategy import RetryDecision

__all__ = [
    "BackoffContext",
    "BackoffStrategy",
    "ConstantBackoff",
    "ExponentialBackoff",
    "JitterKind",
    "LinearBackoff",
    "ModelRetryStrategy",
    "RetryDecision",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".backoff_strategy": [
            "BackoffContext",
            "BackoffStrategy",
            "ConstantBackoff",
            "ExponentialBackoff",
            "JitterKind",
            "LinearBackoff",
        ],
        ".model_retry_strategy": ["ModelRetryStrategy"],
        ".retry_strategy": ["RetryDecision"],
    },
)
