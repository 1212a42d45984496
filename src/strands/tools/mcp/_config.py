"""Reads the `mcpServers` files that MCP hosts share."""

import difflib
import json
import logging
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from mcp import StdioServerParameters, stdio_client

from ._http import check_url
from .mcp_types import MCPClientCredentials

logger = logging.getLogger(__name__)

T = TypeVar("T")

_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>[^\W\d]\w*)\}", re.ASCII)
_PASSED_ON = (
    "prefix", "application_name", "application_version", "continue_on_error", "auto_reconnect",
    "startup_timeout", "silence_timeout", "tool_timeout", "elicitation",
)  # fmt: skip
_GENERAL_KEYS = ("transport", "disabled", "tool_filters")
_TRANSPORT_KEYS = {
    "stdio": ("command", "args", "env", "cwd"),
    "sse": ("url", "headers"),
    "streamable-http": ("url", "headers", "auth"),
}


def load_clients(
    build: Callable[..., T], config: Any, *, continue_on_error: bool, prefix_with_server_name: bool
) -> list[T]:
    """Build a client for each server that is not disabled."""
    clients = []
    for name, entry in _entries(config).items():
        if entry.get("disabled"):
            continue
        defaults: dict[str, Any] = {"application_name": name, "continue_on_error": continue_on_error}
        if prefix_with_server_name:
            defaults["prefix"] = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
        try:
            clients.append(build(**{**defaults, **_arguments(name, _expanded(entry))}))
        except (ValueError, TypeError) as error:
            if not entry.get("continue_on_error", continue_on_error):
                raise ValueError(f"server {name!r}: {error}") from error
            logger.warning("skipping the MCP server %r: %s", name, error)
    return clients


def _entries(config: Any) -> Mapping[str, Mapping[str, Any]]:
    if isinstance(config, str | os.PathLike):
        path = Path(os.fspath(config).removeprefix("file://")).expanduser()
        if not path.is_file():
            raise FileNotFoundError(f"MCP configuration file not found: {path}")
        config = _read_json(path)
    servers = config.get("mcpServers", config) if isinstance(config, Mapping) else None
    if not isinstance(servers, Mapping):
        raise ValueError("an MCP config must be a JSON object of servers by name, or the path of a file with one")
    for name, entry in servers.items():
        if not isinstance(entry, Mapping):
            raise ValueError(f"server {name!r} must be a dictionary, not {type(entry).__name__}")
    return servers


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise json.JSONDecodeError(f"{path} is not valid JSON: {error.msg}", error.doc, error.pos) from None
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None


def _warn_of_unused_keys(name: str, entry: Mapping[str, Any], transport: str) -> None:
    """Other hosts keep keys of their own in these files, so an unknown key is not an error."""
    known = [*_PASSED_ON, *_GENERAL_KEYS, *_TRANSPORT_KEYS[transport]]
    unused = [str(key) for key in entry if key not in known]
    if isinstance(entry.get("auth"), Mapping):
        unused += [f"auth.{key}" for key in entry["auth"] if key not in MCPClientCredentials.__annotations__]
    for key in unused:
        similar = difflib.get_close_matches(key, known, n=1, cutoff=0.75)
        advice = f"did you mean {similar[0]!r}?" if similar else f"a {transport} server has no such setting"
        logger.warning("ignoring the key %r of the MCP server %r: %s", key, name, advice)


def _expanded(value: Any) -> Any:
    if isinstance(value, str):
        return _VARIABLE.sub(_look_up, value)
    if isinstance(value, Mapping):
        return dict(zip(value, map(_expanded, value.values()), strict=True))
    return list(map(_expanded, value)) if isinstance(value, list) else value


def _look_up(reference: re.Match[str]) -> str:
    if reference["name"] not in os.environ:
        raise ValueError(f"environment variable {reference['name']!r} is not set")
    return os.environ[reference["name"]]


def _arguments(name: str, entry: dict[str, Any]) -> dict[str, Any]:
    transport = entry.get("transport") or _implied_transport(entry)
    if transport not in _TRANSPORT_KEYS:
        raise ValueError(f"unsupported transport {transport!r}: use 'stdio', 'sse' or 'streamable-http'")
    _warn_of_unused_keys(name, entry, transport)
    arguments = {key: entry[key] for key in _PASSED_ON if key in entry}
    if filters := entry.get("tool_filters"):
        arguments["tool_filters"] = {key: _patterns(key, value) for key, value in dict(filters).items()}
    return {**arguments, **_endpoint(entry, transport)}


def _endpoint(entry: dict[str, Any], transport: str) -> dict[str, Any]:
    needed = "command" if transport == "stdio" else "url"
    if not entry.get(needed):
        raise ValueError(f"{transport} transport requires {needed!r}")
    if transport == "streamable-http":
        return {key: entry.get(key) for key in ("url", "headers", "auth")}
    if entry.get("auth") is not None:
        raise ValueError("'auth' works with the streamable-http transport only")
    return {"transport_callable": _stdio(entry) if transport == "stdio" else _sse(entry)}


def _implied_transport(entry: dict[str, Any]) -> str:
    if bool(entry.get("command")) == bool(entry.get("url")):
        raise ValueError("give either 'command' (stdio) or 'url' (HTTP), or choose with 'transport'")
    return "stdio" if entry.get("command") else "streamable-http"


def _stdio(entry: dict[str, Any]) -> Callable[[], Any]:
    paths: dict[str, Any] = {key: os.path.expanduser(entry[key]) for key in ("command", "cwd") if entry.get(key)}
    return partial(stdio_client, StdioServerParameters(args=entry.get("args") or [], env=entry.get("env"), **paths))


def _sse(entry: dict[str, Any]) -> Callable[[], Any]:
    from mcp.client.sse import sse_client

    check_url(entry["url"])
    no_limit: Any = None  # `silence_timeout` and `tool_timeout` decide how long a reply may take.
    return partial(sse_client, entry["url"], headers=entry.get("headers"), sse_read_timeout=no_limit)


def _patterns(key: str, matchers: Any) -> Any:
    """Read strings as regular expressions. Whatever else there is, the client checks."""
    if not isinstance(matchers, list):
        return matchers
    try:
        return [re.compile(matcher) if isinstance(matcher, str) else matcher for matcher in matchers]
    except re.error as error:
        raise ValueError(f"invalid regex in tool_filters.{key}: {error.pattern!r}: {error}") from error
