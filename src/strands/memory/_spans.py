"""Spans for memory operations. With no tracer installed, OpenTelemetry is not imported."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from ..telemetry._switch import tracing_on


@contextmanager
def traced(
    operation: Literal["search", "add", "inject", "extract"], *args: Any, **kwargs: Any
) -> Iterator[dict[str, Any]]:
    """Open the tracer's span for an operation. What the body puts in the dict goes to the call that ends it."""
    report: dict[str, Any] = {}
    if not tracing_on():
        yield report
        return
    from opentelemetry.trace import use_span

    from ..telemetry.tracer import get_tracer

    tracer = get_tracer()
    span = getattr(tracer, f"start_memory_{operation}_span")(*args, **kwargs)
    try:
        with use_span(span, record_exception=False, set_status_on_exception=False):
            yield report
    except Exception as error:
        if operation != "inject":  # The run goes on without a reminder, so that span never fails.
            report["error"] = error
        raise
    finally:
        getattr(tracer, f"end_memory_{operation}_span")(span, **report)


def current_link() -> object:
    """Identify the active span, for background work that will outlive it."""
    if not tracing_on():
        return None
    from opentelemetry.trace import get_current_span

    span = get_current_span()
    return span.get_span_context() if span.is_recording() else None
