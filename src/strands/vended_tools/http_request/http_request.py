"""The HTTP tool. It imports httpx at its first call, because every vended tool is loaded together."""

import contextlib
import math
from typing import TYPE_CHECKING, Any

from ...tools.decorator import DecoratedFunctionTool, tool
from ...types.tools import ToolContext
from .._cancel import unless_cancelled
from .types import DEFAULT_HTTP_REQUEST_DESCRIPTION, HttpMethod, HttpRequestOutput

if TYPE_CHECKING:
    import httpx


class HttpRequestError(RuntimeError):
    """A request could not be made, did not finish, or got a status of 400 or above."""


def make_http_request(
    *,
    name: str = "http_request",
    description: str = DEFAULT_HTTP_REQUEST_DESCRIPTION,
    client: "httpx.AsyncClient | None" = None,
) -> DecoratedFunctionTool[..., Any]:
    """Build a tool that reaches any address that this process can, at the model's choice.

    Args:
        name: The tool's name.
        description: What the model is told about it.
        client: Sets credentials, proxies, redirects and the longest timeout, and stays yours to close. Without one,
            each call has a client of its own with httpx's defaults, which follow no redirect.
    """

    @tool(name=name, description=description, context=True)
    async def request(
        method: HttpMethod,
        url: str,
        headers: dict[str, str] | None = None,
        body: str | None = None,
        timeout: float | None = None,
        tool_context: ToolContext | None = None,
    ) -> HttpRequestOutput:
        """Send it.

        Args:
            method: The HTTP verb.
            url: The whole address, with its scheme and any query.
            headers: Headers to add, by name.
            body: Text to send, as UTF-8.
            timeout: Seconds to wait on a silent server.
        """
        options = {"headers": headers, "content": body, **_timeout_option(timeout, client)}
        cancelled = HttpRequestError(f"Request cancelled, though the server may have acted on it: {method} {url}")
        response = await unless_cancelled(_send(client, method, url, options), tool_context, cancelled)
        if response.is_error:
            raise HttpRequestError(f"HTTP {response.status_code} {response.reason_phrase}: {method} {url}")
        return HttpRequestOutput(
            status=response.status_code,
            status_text=response.reason_phrase,
            headers={header: "\n".join(response.headers.get_list(header)) for header in response.headers},
            body=response.text,
        )

    return request


def _timeout_option(asked: float | None, client: "httpx.AsyncClient | None") -> dict[str, float]:
    """The model may shorten the wait that the client's owner chose, but not lengthen it."""
    if asked is None:
        return {}
    if not 0 < asked < math.inf:
        raise HttpRequestError(f"timeout must be positive and finite, in seconds, not {asked}")
    limits = client.timeout.as_dict().values() if client else ()
    return {"timeout": min(asked, max(filter(None, limits), default=asked))}


async def _send(shared: "httpx.AsyncClient | None", method: str, url: str, options: dict[str, Any]) -> "httpx.Response":
    import httpx

    try:
        async with contextlib.nullcontext(shared) if shared else httpx.AsyncClient() as client:
            return await client.request(method, url, **options)
    except httpx.TimeoutException as error:
        raise HttpRequestError(f"Request timed out: {method} {url}") from error
    except httpx.TooManyRedirects as error:
        raise HttpRequestError(f"Too many redirects: {method} {url}") from error
    except (httpx.RequestError, httpx.InvalidURL, UnicodeEncodeError) as error:
        raise HttpRequestError(f"Request failed: {str(error) or type(error).__name__}") from error


http_request = make_http_request()
