"""Downloading one page."""

import contextlib
from dataclasses import dataclass

import httpx

from ._addresses import enters_private_network
from .types import WebFetchError

_HEADERS = {
    "User-Agent": "strands-agents-web-fetch/1.0",
    "Accept": "text/html, application/xhtml+xml;q=0.9, */*;q=0.8",
}
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Download:
    url: str
    redirected: bool
    media_type: str
    size: int
    text: str


async def download(url: str, shared: httpx.AsyncClient | None, max_bytes: int, allow_private: bool) -> Download:
    """Get a page with the user's client, or else with one of its own. Every failure is a WebFetchError."""
    try:
        async with contextlib.AsyncExitStack() as opened:
            client = shared or await opened.enter_async_context(
                httpx.AsyncClient(follow_redirects=True, timeout=_TIMEOUT_SECONDS)
            )
            request = client.build_request("GET", url, headers=_HEADERS)
            response = await _follow_redirects(client, request, allow_private)
            opened.push_async_callback(response.aclose)
            if response.is_error:
                raise WebFetchError(f"HTTP {response.status_code} {response.reason_phrase}: {_shown(response.url)}")
            body = await _read(response, max_bytes)
        return Download(
            url=_shown(response.url),
            redirected=response.url != request.url,
            media_type=response.headers.get("content-type", "").partition(";")[0].strip().lower(),
            size=len(body),
            text=body.decode(response.encoding or "utf-8", errors="replace"),
        )
    except httpx.TimeoutException as error:
        raise WebFetchError(f"Fetch timed out: {url}") from error
    except (httpx.RequestError, httpx.InvalidURL, UnicodeError, LookupError) as error:
        raise WebFetchError(f"Fetch failed for {url}: {str(error) or type(error).__name__}") from error


async def _follow_redirects(client: httpx.AsyncClient, request: httpx.Request, allow_private: bool) -> httpx.Response:
    """Follow redirects one by one, so that each is checked before anything is sent to its target."""
    response = await client.send(request, stream=True, follow_redirects=False)
    redirects = 0
    while (following := response.next_request) is not None:
        await response.aclose()
        redirects += 1
        move = f"{_shown(response.url)} redirects to {_shown(following.url)}"
        if not client.follow_redirects:
            raise WebFetchError(f"{move}, and this tool's HTTP client is set to follow no redirects")
        if redirects > client.max_redirects:
            raise WebFetchError(f"Fetch failed for {_shown(request.url)}: it redirects too many times")
        if not allow_private and await enters_private_network(_host(response.url), _host(following.url)):
            raise WebFetchError(
                f"{move}, which is a private address and was not read. "
                "The application can allow this with make_web_fetch(allow_private_redirects=True)."
            )
        # httpx has kept the credentials if the origin is the same. The client's `auth` would add them for any other.
        response = await client.send(following, stream=True, follow_redirects=False, auth=None)
    return response


async def _read(response: httpx.Response, max_bytes: int) -> bytearray:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > max_bytes:
            raise WebFetchError(f"The body of {_shown(response.url)} exceeded the limit of {max_bytes} bytes")
    return body


def _host(url: httpx.URL) -> str:
    return url.raw_host.decode("ascii")


def _shown(url: httpx.URL) -> str:
    """Spell an address for the model, without any password in it."""
    return str(url.copy_with(userinfo=b""))
