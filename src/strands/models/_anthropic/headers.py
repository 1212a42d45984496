"""The headers that decide what a request may hold: the API version, and the betas."""

import re
from collections.abc import Mapping
from typing import Any

from .._chat.content import Json

COMPACTION_BETA = "compact-2026-09-04"
TURN_SCOPED_SYSTEM_BETA = "mid-conversation-system-clear-at-2026-08-21"

_STRICT_SINCE = "2026-10-21"
_BETA = "anthropic-beta"


def strict_version(params: Mapping[str, Any], client: Any) -> str | None:
    """Give the API version, if it is one that refuses sampling settings and documents from the assistant."""
    version = _header("anthropic-version", params, client)
    return version if re.match(r"\d{4}-", version) and version >= _STRICT_SINCE else None


def with_beta(request: Json, beta: str, client: Any) -> Json:
    """A request's header replaces the client's, so it has to repeat the betas that are on already."""
    betas = dict.fromkeys([*re.findall(r"[^,\s]+", _header(_BETA, request, client)), beta])
    others = {name: text for name, text in (request.get("extra_headers") or {}).items() if name.lower() != _BETA}
    return {**request, "extra_headers": {**others, _BETA: ",".join(betas)}}


def _header(wanted: str, request: Mapping[str, Any], client: Any) -> str:
    """Give the value that will be sent: the last one set, however its name was spelled."""
    headers = [*client.default_headers.items(), *(request.get("extra_headers") or {}).items()]
    value = {name.lower(): text for name, text in headers}.get(wanted)
    return value if isinstance(value, str) else ""
