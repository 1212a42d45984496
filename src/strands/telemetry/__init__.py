"""Traces and metrics. OpenTelemetry is loaded only once the application has installed a provider."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .config import StrandsTelemetry
    from .metrics import EventLoopMetrics, MetricsClient, Trace, metrics_to_string
    from .tracer import Tracer, get_tracer

__all__ = [
    "EventLoopMetrics",
    "MetricsClient",
    "StrandsTelemetry",
    "Trace",
    "Tracer",
    "get_tracer",
    "metrics_to_string",
]

__getattr__ = lazy_exports(
    __name__,
    {
        ".config": ["StrandsTelemetry"],
        ".metrics": ["EventLoopMetrics", "MetricsClient", "Trace", "metrics_to_string"],
        ".tracer": ["Tracer", "get_tracer"],
    },
)
