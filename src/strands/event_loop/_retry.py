"""An older import path of `strands.retry.ModelRetryStrategy`."""

from ..retry.model_retry_strategy import ModelRetryStrategy

__all__ = ["ModelRetryStrategy"]
