"""Decisions by Jev, at TypeSafe."""

from typing import Any

import httpx

from ..types.exceptions import ContextWindowOverflowException
from ._hosted import HostedModel


class TypeSafeDecisionModel(HostedModel):
    """Asks a scoring model at api.typesafe.ai. It takes text and JSON, but no bytes.

    Args:
        api_key: By default, the value of `TYPESAFE_API_KEY`.
        model_id: The model to use.
        default_min_confidence: An answer that scores lower is `Uncertain`, unless its question says otherwise.
        http_client: A client that you open and close. Without one, each call has its own, with 30 seconds to answer.

    Raises:
        ValueError: There is no key, or an argument is blank or out of range.
    """

    _provider_name = "typesafe"
    _url = "https://api.typesafe.ai/v1/systemone"
    _key_variable = "TYPESAFE_API_KEY"

    def __init__(
        self,
        *,
        api_key: str | None = None,
        model_id: str = "jev-latest",
        default_min_confidence: float = 0.5,
        http_client: httpx.AsyncClient | None = None,
    ) -> None:
        super().__init__(api_key, model_id, default_min_confidence, http_client)

    def _error_kind(self, status: int, complaint: Any) -> type[Exception] | None:
        match status, complaint:
            case 400, {"detail": {"error_type": "max_tokens_exceeded"}}:
                return ContextWindowOverflowException
        return super()._error_kind(status, complaint)
