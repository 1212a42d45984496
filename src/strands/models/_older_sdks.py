"""Request fields that are newer than the vendor's installed SDK."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any


def takes(method: Callable[..., Any], name: str) -> bool:
    parameters = inspect.signature(method).parameters
    return name in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def fitted(method: Callable[..., Any], request: dict[str, Any], newer: Iterable[str]) -> dict[str, Any]:
    """Move to `extra_body` each `newer` field that `method` has no argument for. The server gets the same."""
    moved = {name: request[name] for name in newer if name in request and not takes(method, name)}
    if not moved:
        return request
    rest = {name: value for name, value in request.items() if name not in moved}
    return {**rest, "extra_body": {**moved, **(request.get("extra_body") or {})}}
