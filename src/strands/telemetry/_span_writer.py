"""Opens and closes spans. A span that cannot be described never fails the run that it watches."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timezone
from typing import Any

from opentelemetry import trace as trace_api
from opentelemetry.context import Context
from opentelemetry.trace import Link, Span, SpanContext, SpanKind, StatusCode

from ._conventions import Conventions
from ._options import Options

logger = logging.getLogger("strands.telemetry.tracer")

Attributes = Mapping[str, Any]


class SpanWriter:
    """What the spans of every operation share.

    Args:
        tracer: OpenTelemetry's tracer, which makes the spans.
        silent: Make none, and only pass the application's own span on.
    """

    def __init__(self, tracer: trace_api.Tracer, silent: bool) -> None:
        self.tracer = tracer
        self._silent = silent
        self._options = Options.from_environment()
        self._write = Conventions.chosen_by(self._options)

    def end_span_with_error(self, span: Span, error_message: str, exception: Exception | None = None) -> None:
        """Close any span as failed.

        Args:
            span: A span that is still open. Any other is left alone.
            error_message: The description of the span's status.
            exception: What to record. By default, a plain `Exception` with that message.
        """
        self.close(span, {}, exception or Exception(error_message), error_message)

    def end_span_with_cancellation(self, span: Span, cancellation: BaseException) -> None:
        """Close any span whose work was cut short. It neither failed nor succeeded, so its status stays unset.

        Args:
            span: A span that is still open. Any other is left alone.
            cancellation: What ended the work. Only the name of its class is recorded.
        """
        if live(span):
            span.set_attribute("strands.cancellation.type", type(cancellation).__name__)
            _stamp_and_end(span)

    def open(
        self,
        operation: str,
        attributes: Attributes,
        *,
        subject: str | None = None,
        parent: Span | None = None,
        root: bool = False,
        link: SpanContext | None = None,
        kind: SpanKind = SpanKind.INTERNAL,
    ) -> Span:
        """Open a span named `<operation> <subject>` that carries the attributes common to all of ours.

        Args:
            operation: Recorded as `gen_ai.operation.name`, such as "chat".
            attributes: Added to the common ones, over which they win.
            subject: What the operation works on, such as a tool's name.
            parent: The span to nest it under. By default, the current one.
            root: Start a new trace, whatever `parent` says.
            link: A span of another trace that led to this one.
            kind: OpenTelemetry's role for the span, such as CLIENT.
        """
        if self._silent:
            # Stand in for the application's span, so that its context still reaches tools and servers.
            return trace_api.NonRecordingSpan(trace_api.get_current_span().get_span_context())
        context = None
        if root:
            context = Context()
        elif parent is not None and parent is not trace_api.INVALID_SPAN:
            context = trace_api.set_span_in_context(parent)
        name = operation if subject is None else f"{operation} {subject}"
        span = self.tracer.start_span(name=name, context=context, kind=kind, links=link and [Link(link)])
        span.set_attribute("gen_ai.event.start_time", _now())
        span.set_attributes(
            {"gen_ai.operation.name": operation, self._write.system_key: "strands-agents", **attributes}
        )
        return span

    def close(
        self, span: Span, attributes: Attributes, error: Exception | None = None, complaint: str | None = None
    ) -> None:
        """End a span: as failed if there is an error or a complaint, and otherwise as succeeded.

        Args:
            span: A span that is still open. Any other is left alone.
            attributes: Set just before the span ends.
            error: What the work raised. It is recorded, and marks the span as failed.
            complaint: The description of the failure, which also serves when nothing was raised.
        """
        if not live(span):
            return
        with guarded():
            if attributes:
                span.set_attributes(attributes)
            if error is not None:
                span.record_exception(error)
                span.set_attribute("error.type", type(error).__qualname__)
                complaint = complaint or str(error) or type(error).__name__
            if complaint:
                span.set_status(StatusCode.ERROR, complaint)
            else:
                span.set_status(StatusCode.OK)
        _stamp_and_end(span)

    @contextmanager
    def _closing(
        self, span: Span, error: Exception | None = None, complaint: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """Collect a span's last attributes, and close it even if describing its content fails."""
        attributes: dict[str, Any] = {}
        with guarded():
            yield attributes
        self.close(span, attributes, error, complaint)


@contextmanager
def guarded() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.warning("part of a span could not be written, and is left out", exc_info=True)


def live(span: Span | None) -> bool:
    return span is not None and span.is_recording()


def _now() -> str:
    return datetime.now(timezone.utc).isoformat()


def _stamp_and_end(span: Span) -> None:
    span.set_attribute("gen_ai.event.end_time", _now())
    span.end()


def merge(own: Attributes, custom: Attributes | None = None, keywords: Attributes | None = None) -> dict[str, Any]:
    scalars = {name: value for name, value in (keywords or {}).items() if isinstance(value, str | int | float)}
    return {name: value for name, value in {**own, **(custom or {}), **scalars}.items() if value is not None}
