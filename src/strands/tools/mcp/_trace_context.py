"""Loads `mcp_instrumentation` only in a process that uses OpenTelemetry: no other has a context to pass on."""

import sys
from typing import Any


def with_trace_context(meta: dict[str, Any] | None) -> dict[str, Any] | None:
    if "opentelemetry.context" not in sys.modules:
        return meta
    from .mcp_instrumentation import inject_trace_context

    return inject_trace_context(meta)


def instrument_local_servers() -> None:
    if "opentelemetry.context" in sys.modules:
        from .mcp_instrumentation import mcp_instrumentation

        mcp_instrumentation()
