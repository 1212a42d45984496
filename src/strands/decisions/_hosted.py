"""System One over HTTPS, with an API key."""

import os
from contextlib import nullcontext
from typing import Any

import httpx

from ..types.exceptions import StructuredOutputException
from ._system_one import ERROR_OF_STATUS, SystemOneModel, parse_json

_TIMEOUT_SECONDS = 30


class HostedModel(SystemOneModel):
    """A subclass names its service through the class attributes.

    Args:
        api_key: The service's key. With None it is read from the service's environment variable.
        model_id: The service's name for the scoring model.
        default_min_confidence: An answer that is less sure than this, from 0 to 1, becomes `Uncertain`.
        http_client: Makes the requests, and is yours to close. With None, each call has a client of its own.

    Raises:
        ValueError: There is no key, or the model id is blank.
        TypeError: `http_client` is not an `httpx.AsyncClient`.
    """

    _url: str
    _key_variable: str

    def __init__(
        self, api_key: str | None, model_id: str, default_min_confidence: float, http_client: httpx.AsyncClient | None
    ) -> None:
        super().__init__(default_min_confidence)
        self._api_key = (api_key or "").strip() or os.environ.get(self._key_variable, "").strip()
        self._model_id = model_id.strip()
        self._http_client = http_client
        if not self._api_key:
            raise ValueError(f"{type(self).__name__} has no API key. Pass api_key, or set {self._key_variable}")
        if not self._model_id:
            raise ValueError("model_id must be a non-empty string")
        if not isinstance(http_client, (httpx.AsyncClient, type(None))):
            raise TypeError(f"http_client must be an httpx.AsyncClient, not {type(http_client).__name__}")

    async def _send(self, body: bytes) -> Any:
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self._api_key}"}
        # A client of our own serves one call, since the next one may come on another event loop.
        given = self._http_client
        async with httpx.AsyncClient(timeout=_TIMEOUT_SECONDS) if given is None else nullcontext(given) as client:
            response = await client.post(self._url, content=body, headers=headers)
        if response.is_success:
            return parse_json(response.content)
        try:
            complaint = parse_json(response.content)
        except StructuredOutputException:
            complaint = response.text
        text = f"The call of {self._provider_name} failed with HTTP {response.status_code}{_explanation(complaint)}"
        failure = httpx.HTTPStatusError(text, request=response.request, response=response)
        if (kind := self._error_kind(response.status_code, complaint)) is not None:
            raise kind(text) from failure
        raise failure

    def _error_kind(self, status: int, complaint: Any) -> type[Exception] | None:
        """Give the exception of this SDK that stands for a refusal, if there is one."""
        return ERROR_OF_STATUS.get(status)


def _explanation(complaint: Any) -> str:
    """Find the text in an error body. Services nest it in several ways."""
    if isinstance(complaint, dict):
        parts = (complaint.get(name) for name in ("error", "message", "detail", "error_type"))
        return next(filter(None, map(_explanation, parts)), "")
    return f": {complaint}" if complaint and isinstance(complaint, str) else ""
