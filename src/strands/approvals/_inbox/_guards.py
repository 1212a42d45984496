"""What a request has to pass before a page sees it, and the headers that protect each response."""

from __future__ import annotations

from collections.abc import Collection
from urllib.parse import parse_qsl, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1024 * 1024

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    # With "no-referrer", browsers would send `Origin: null` with our own forms.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guards:
    """ASGI middleware that refuses a foreign `Host` and a post from another site, and adds the security headers."""

    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str]) -> None:
        self._app = app
        self._allowed_hosts = {name.lower().strip("[]") for name in allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        if _host_name(headers.get("host", "")) not in self._allowed_hosts:
            return PlainTextResponse("This host name is not among the allowed_hosts of inbox_app.", 400)
        if scope["method"] not in ("GET", "HEAD") and not _is_from_own_page(headers):
            return PlainTextResponse("This form was not sent from the approvals page, so nothing was done.", 403)
        return None


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _is_from_own_page(headers: Headers) -> bool:
    """Browsers set both of these headers themselves, and no page can change them. A post with neither is refused."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] == "same-origin"
    # Browsers send Sec-Fetch-Site only over HTTPS and to loopback.
    return headers.get("origin") in (f"http://{headers['host']}", f"https://{headers['host']}")


async def read_form(request: Request) -> dict[str, str]:
    """Read a posted form. The size is counted as it arrives, because a body need not declare its length."""
    if not request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
        raise HTTPException(415, "This address takes only the forms of the approvals page.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, "A form may hold 1 MB at most. Nothing was sent to the agent.")
    try:
        fields = parse_qsl(body.decode(), keep_blank_values=True, errors="strict")
    except ValueError:
        raise HTTPException(400, "The form is not in UTF-8. Nothing was sent to the agent.") from None
    # Browsers send each line break as CR LF.
    return {name: text.replace("\r\n", "\n") for name, text in fields}
