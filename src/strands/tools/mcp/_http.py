"""Streamable HTTP from a URL, with its headers and credentials."""

import inspect
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncContextDecorator, asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from ..._base.warn import warn_caller
from ._compat import MCP_V2, httpx
from .mcp_types import MCPClientCredentials, MCPTransport

_ISSUER_NEEDS = "'issuer' requires mcp>=1.30.0 (or, on 2.x, mcp>=2.2.0)"

# A read has no limit here, because `silence_timeout` and `tool_timeout` decide how long a reply may take.
_TIMEOUT = httpx.Timeout(30, read=None)


def choose_transport(
    given: Callable[[], MCPTransport] | None,
    url: str | None,
    headers: dict[str, str] | None,
    auth: MCPClientCredentials | None,
    auth_provider: Any,
) -> Callable[[], MCPTransport]:
    """Check the constructor's ways to name a server, and return the one that was used."""
    if given is not None:
        if url is not None:
            raise ValueError("pass either 'transport_callable' or 'url', not both")
        if any(option is not None for option in (headers, auth, auth_provider)):
            raise ValueError("'headers', 'auth' and 'auth_provider' require 'url'; a transport brings its own")
        if not callable(given) or isinstance(given, AsyncContextDecorator):
            raise ValueError("'transport_callable' must be a function, as in MCPClient(lambda: stdio_client(...))")
        return given
    if not url:
        raise ValueError("'transport_callable' or 'url' must be provided")
    check_url(url)
    if auth is not None:
        if auth_provider is not None:
            raise ValueError("pass either 'auth' or 'auth_provider', not both")
        auth_provider = _client_credentials(url, auth)
    return partial(_streamable_http, url, headers, auth_provider)


def check_url(url: object) -> None:
    if not _is_http_url(url):  # Not quoted, since it may hold a secret.
        raise ValueError("'url' must be an http:// or https:// URL")


def _is_http_url(value: object) -> bool:
    return isinstance(value, str) and urlsplit(value).scheme in ("http", "https") and bool(urlsplit(value).hostname)


@asynccontextmanager
async def _streamable_http(url: str, headers: dict[str, str] | None, auth: Any) -> AsyncIterator[tuple[Any, ...]]:
    from mcp.client import streamable_http
    from mcp.shared._httpx_utils import create_mcp_http_client

    if not hasattr(streamable_http, "streamable_http_client"):  # Before mcp 1.24.
        http = create_mcp_http_client(headers=headers, auth=auth, timeout=_TIMEOUT)
        old_client = vars(streamable_http)["streamablehttp_client"]
        async with old_client(url, headers, httpx_client_factory=lambda **_: http) as streams:
            yield streams
        return
    if MCP_V2 and auth is not None:
        from ._httpx_auth import for_httpx2

        auth = for_httpx2(auth)
    async with (
        create_mcp_http_client(headers=headers, auth=auth, timeout=_TIMEOUT) as http,
        streamable_http.streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams


def _client_credentials(url: str, auth: MCPClientCredentials) -> Any:
    from mcp.client.auth.extensions import client_credentials

    _check_credentials(auth)
    provider = client_credentials.ClientCredentialsOAuthProvider
    options: dict[str, Any] = {"scope" if MCP_V2 else "scopes": " ".join(auth.get("scopes") or ()) or None}
    can_pin = "issuer" in inspect.signature(provider).parameters
    if auth.get("issuer") is None:
        remedy = "Name the right one in 'issuer'" if can_pin else _ISSUER_NEEDS
        risk = f"{urlsplit(url).hostname!r} may send the client secret to an authorization server of its choice"
        warn_caller(f"MCPClient: 'auth' has no 'issuer', so {risk}. {remedy}.")
    elif can_pin:
        options["issuer"] = auth["issuer"]
    else:
        raise ValueError(_ISSUER_NEEDS)
    options.update(client_id=auth["client_id"], client_secret=auth["client_secret"])
    return provider(server_url=url, storage=_TokenMemory(), **options)


def _check_credentials(auth: Any) -> None:
    if not isinstance(auth, Mapping) or not all(
        isinstance(auth.get(key), str) for key in ("client_id", "client_secret")
    ):
        raise ValueError("'auth' needs 'client_id' and 'client_secret' to be strings")
    scopes = auth.get("scopes")
    if scopes is not None and not (isinstance(scopes, list) and all(isinstance(scope, str) for scope in scopes)):
        raise ValueError("'auth' needs 'scopes' to be a list of strings")
    if auth.get("issuer") is not None and not _is_http_url(auth["issuer"]):
        raise ValueError("'auth' needs 'issuer' to be an http:// or https:// URL")


class _TokenMemory:
    """The mcp package's `TokenStorage`, for as long as the client lives."""

    _tokens: Any = None
    _registration: Any = None

    async def get_tokens(self) -> Any:
        return self._tokens

    async def set_tokens(self, tokens: Any) -> None:
        self._tokens = tokens

    async def get_client_info(self) -> Any:
        return self._registration

    async def set_client_info(self, client_info: Any) -> None:
        self._registration = client_info
