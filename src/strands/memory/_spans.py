"""Spans for memory operations. With no tracer installed, OpenTelemetry is not imported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from .._base.replay import load
from .._history.summary import ask_model
from ..telemetry._switch import tracing_on

if TYPE_CHECKING:
    from ..models.model import Model
    from ..types._invocation_context import InvocationContext
    from ..types.content import Message, Messages


@contextmanager
def traced(
    operation: Literal["search", "add", "inject", "extract"], *args: Any, **kwargs: Any
) -> Iterator[dict[str, Any]]:
    """Open the tracer's span for an operation. What the body puts in the dict goes to the call that ends it."""
    report: dict[str, Any] = {}
    if not tracing_on():
        yield report
        return
    from ..telemetry.tracer import get_tracer

    tracer = get_tracer()
    span = getattr(tracer, f"start_memory_{operation}_span")(*args, **kwargs)
    try:
        with load("opentelemetry.trace").use_span(span, record_exception=False, set_status_on_exception=False):
            yield report
    except Exception as error:
        if operation != "inject":  # The run goes on without a reminder, so that span never fails.
            report["error"] = error
        raise
    finally:
        getattr(tracer, f"end_memory_{operation}_span")(span, **report)


async def ask_traced(model: Model, system_prompt: str, request: Messages, usage: InvocationContext | None) -> Message:
    """Make a side call inside a `chat` span of its own."""
    asking = partial(ask_model, model, system_prompt, request, usage)
    if not tracing_on():
        return (await asking()).message
    from ..telemetry.tracer import get_tracer

    tracer, config = get_tracer(), model.get_config()
    model_id = config.get("model_id") if isinstance(config, dict) else None
    span = tracer.start_model_invoke_span(request, model_id=model_id, system_prompt=system_prompt)
    try:
        reply = await asking()
    except Exception as error:
        tracer.end_span_with_error(span, str(error), error)
        raise
    except BaseException as cancellation:
        tracer.end_span_with_cancellation(span, cancellation)
        raise
    tracer.end_model_invoke_span(span, reply.message, reply.usage, reply.metrics, reply.stop_reason)
    return reply.message


def current_link() -> object:
    """Identify the active span, for background work that will outlive it."""
    if not tracing_on():
        return None
    span = load("opentelemetry.trace").get_current_span()
    return span.get_span_context() if span.is_recording() else None
