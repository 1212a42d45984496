"""A short way to set up the OpenTelemetry SDK. An application that sets it up itself does not need this."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from opentelemetry import metrics as metrics_api
from opentelemetry import trace as trace_api
from opentelemetry.sdk import metrics as metrics_sdk
from opentelemetry.sdk import trace as trace_sdk
from opentelemetry.sdk.metrics import export as metric_export
from opentelemetry.sdk.resources import SERVICE_NAME, SERVICE_VERSION, Resource
from opentelemetry.sdk.trace import export as span_export

from .._base import product
from .._base.extras import needs_extra
from .._base.overrides import ChecksOverrides

BaggageKeyPredicate = Callable[[str], bool]
BaggageKeyPredicates = BaggageKeyPredicate | Sequence[BaggageKeyPredicate]


def get_otel_resource() -> Resource:
    """Describe this process: the service named by `OTEL_SERVICE_NAME`, at the version of this package."""
    service = os.environ.get("OTEL_SERVICE_NAME", "").strip() or product.NAME
    return Resource.create({SERVICE_NAME: service, SERVICE_VERSION: product.version()})


class StrandsTelemetry(ChecksOverrides):
    """Installs the global providers and adds exporters to them. Each `setup_*` method returns `self`.

    Args:
        tracer_provider: A provider to add the exporters to. Making it the global one is then the caller's task.
    """

    def __init__(self, tracer_provider: trace_sdk.TracerProvider | None = None) -> None:
        self.resource = get_otel_resource()
        self.tracer_provider = tracer_provider or trace_sdk.TracerProvider(resource=self.resource)
        if tracer_provider is None:
            trace_api.set_tracer_provider(self.tracer_provider)

    def setup_console_exporter(self, **kwargs: Any) -> "StrandsTelemetry":
        """Print each span as it ends.

        Args:
            **kwargs: Passed to `ConsoleSpanExporter`, such as `out`.
        """
        return self._process_with(span_export.SimpleSpanProcessor(span_export.ConsoleSpanExporter(**kwargs)))

    def setup_otlp_exporter(self, **kwargs: Any) -> "StrandsTelemetry":
        """Send spans in batches over OTLP/HTTP.

        Args:
            **kwargs: Passed to `OTLPSpanExporter`, such as `endpoint` and `headers`.

        Raises:
            ImportError: The `otel` extra is not installed.
        """
        with needs_extra("otel"):
            from opentelemetry.exporter.otlp.proto.http import trace_exporter

        return self._process_with(span_export.BatchSpanProcessor(trace_exporter.OTLPSpanExporter(**kwargs)))

    def setup_baggage_processor(self, baggage_key_predicate: BaggageKeyPredicates | None = None) -> "StrandsTelemetry":
        """Copy baggage onto every span.

        Args:
            baggage_key_predicate: A function of a key, or several, of which one has to accept it. By default every key
                is copied.

        Raises:
            ImportError: The `otel` extra is not installed.
        """
        with needs_extra("otel"):
            from opentelemetry.processor.baggage import BaggageSpanProcessor

        def wanted(key: str) -> bool:
            if baggage_key_predicate is None:
                return True
            tests = [baggage_key_predicate] if callable(baggage_key_predicate) else baggage_key_predicate
            return any(test(key) for test in tests)

        return self._process_with(BaggageSpanProcessor(wanted))

    def setup_meter(
        self,
        enable_console_exporter: bool = False,
        enable_otlp_exporter: bool = False,
        *,
        meter_provider_kwargs: dict[str, Any] | None = None,
    ) -> "StrandsTelemetry":
        """Install the global meter provider.

        Args:
            enable_console_exporter: Print the metrics at intervals.
            enable_otlp_exporter: Send them over OTLP/HTTP, to where the `OTEL_EXPORTER_OTLP_*` variables say.
            meter_provider_kwargs: Passed to `MeterProvider`. Any `metric_readers` among them join the chosen exporters.

        Raises:
            ImportError: OTLP is asked for, and the `otel` extra is not installed.
        """
        exporters: list[metric_export.MetricExporter] = []
        if enable_otlp_exporter:
            with needs_extra("otel"):
                from opentelemetry.exporter.otlp.proto.http import metric_exporter
            exporters.append(metric_exporter.OTLPMetricExporter())
        if enable_console_exporter:
            exporters.append(metric_export.ConsoleMetricExporter())

        settings = {"resource": self.resource, "metric_readers": (), **(meter_provider_kwargs or {})}
        readers = [*settings.pop("metric_readers"), *map(metric_export.PeriodicExportingMetricReader, exporters)]
        self.meter_provider = metrics_sdk.MeterProvider(metric_readers=readers, **settings)
        metrics_api.set_meter_provider(self.meter_provider)
        return self

    def _process_with(self, processor: trace_sdk.SpanProcessor) -> "StrandsTelemetry":
        self.tracer_provider.add_span_processor(processor)
        return self
