"""Posting notifications in the form that standardwebhooks.com specifies."""

from __future__ import annotations

import asyncio
import base64
import functools
import hashlib
import hmac
import html
import json
import ssl
import time
from datetime import datetime, timezone

import httpx

from ._notifications import Notification

_SECRET_PREFIX = "whsec_"


class Webhook:
    """A `notify` callback for `watch` that posts each notification as JSON.

    The body has `type`, `timestamp`, `data` and `text`. Any reply but a 2xx is a failure, and no redirect is followed.

    Args:
        url: Where to post. Errors name only its host, since the rest of such a URL is often a secret.
        secret: "whsec_" and a key in base64. With it, each request has a `webhook-signature` header.
        timeout: The seconds that one delivery may take in all.

    Attributes:
        name: The default `name` of a watcher that posts here. It differs from URL to URL.

    Raises:
        ValueError: The URL is not an http or https one, or the secret is not base64.
    """

    def __init__(self, url: str, *, secret: str | None = None, timeout: float = 15.0) -> None:
        self._url = _parse_url(url)
        self._key = None if secret is None else _parse_secret(secret)
        self._timeout = timeout
        self.name = f"webhook-{hashlib.sha256(url.encode()).hexdigest()[:16]}"

    async def __call__(self, notification: Notification) -> None:
        """Post one notification.

        Args:
            notification: What the watcher has to report. It becomes the body of the request.

        Raises:
            ConnectionError: The receiver did not take it in time.
        """
        receiver = f"The webhook at {self._url.host}"
        try:
            status = await asyncio.wait_for(self._post(notification), self._timeout)
        except asyncio.TimeoutError:
            raise ConnectionError(f"{receiver} did not reply within {self._timeout:g} seconds.") from None
        except httpx.HTTPError as error:
            raise ConnectionError(f"{receiver} could not be reached: {error}") from None
        if not httpx.codes.is_success(status):
            raise ConnectionError(f"{receiver} replied with status {status}.")

    async def _post(self, notification: Notification) -> int:
        body = _body_of(notification)
        headers = self._headers(notification.id, body)
        # The caller limits the whole request, which also ends a reply that trickles in. The reply's body is not read.
        async with (
            httpx.AsyncClient(timeout=None, verify=self._tls) as client,
            client.stream("POST", self._url, content=body, headers=headers) as response,
        ):
            return response.status_code

    @functools.cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()  # Loading the certificates is too slow to repeat for each delivery.

    def _headers(self, notification_id: str, body: bytes) -> dict[str, str]:
        sent_at = str(int(time.time()))
        headers = {"content-type": "application/json", "webhook-id": notification_id, "webhook-timestamp": sent_at}
        if self._key is not None:
            signature = hmac.digest(self._key, f"{notification_id}.{sent_at}.".encode() + body, "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
        return headers


def _body_of(notification: Notification) -> bytes:
    fields = {
        "type": notification.type,
        "timestamp": datetime.fromtimestamp(notification.time, timezone.utc).isoformat(),
        # Slack reads <...> as a link or a mention even between backticks, and asks for these three to be escaped.
        "text": html.escape(notification.text, quote=False),
        "data": notification.data,
    }
    return json.dumps(fields).encode()


def _parse_url(url: str) -> httpx.URL:
    problem = ValueError("A webhook's URL has to start with https:// or http://, and name a host.")
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        raise problem from None
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise problem
    return parsed


def _parse_secret(secret: str) -> bytes:
    problem = ValueError('A webhook secret is "whsec_" and a key in base64, such as `openssl rand -base64 32` prints.')
    try:
        key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX), validate=True)
    except ValueError:
        raise problem from None
    if not key:
        raise problem
    return key
