"""The OpenTelemetry instruments that `EventLoopMetrics` feeds."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, ClassVar

from .._base.replay import load
from ._switch import disabled

if TYPE_CHECKING:
    from opentelemetry.metrics import Meter

_SCOPE = "strands.telemetry.metrics"


class MetricsClient:
    """The process's one set of instruments, made on the global meter provider."""

    meter: Meter

    _instance: ClassVar[MetricsClient | None] = None
    _creating: ClassVar[threading.Lock] = threading.Lock()

    def __new__(cls) -> MetricsClient:
        """Return the shared client, which the first caller builds."""
        if cls._instance is not None:
            return cls._instance
        metrics = load("opentelemetry.metrics")
        with cls._creating:
            if cls._instance is None:
                client = super().__new__(cls)
                client.meter = metrics.NoOpMeter(_SCOPE) if disabled() else metrics.get_meter(_SCOPE)
                client.create_instruments()
                cls._instance = client
            return cls._instance

    def create_instruments(self) -> None:
        """Make every instrument anew on `self.meter`."""
        from . import metrics_constants as names

        counter, histogram = self.meter.create_counter, self.meter.create_histogram
        self.tool_call_count = counter(names.STRANDS_TOOL_CALL_COUNT, "Count")
        self.tool_error_count = counter(names.STRANDS_TOOL_ERROR_COUNT, "Count")
        self.tool_success_count = counter(names.STRANDS_TOOL_SUCCESS_COUNT, "Count")
        self.event_loop_cycle_count = counter(names.STRANDS_EVENT_LOOP_CYCLE_COUNT, "Count")
        self.event_loop_end_cycle = counter(names.STRANDS_EVENT_LOOP_END_CYCLE, "Count")
        self.event_loop_start_cycle = counter(names.STRANDS_EVENT_LOOP_START_CYCLE, "Count")
        self.tool_duration = histogram(names.STRANDS_TOOL_DURATION, "s")
        self.event_loop_cycle_duration = histogram(names.STRANDS_EVENT_LOOP_CYCLE_DURATION, "s")
        self.event_loop_latency = histogram(names.STRANDS_EVENT_LOOP_LATENCY, "ms")
        self.model_time_to_first_token = histogram(names.STRANDS_MODEL_TIME_TO_FIRST_TOKEN, "ms")
        self.event_loop_input_tokens = histogram(names.STRANDS_EVENT_LOOP_INPUT_TOKENS, "token")
        self.event_loop_output_tokens = histogram(names.STRANDS_EVENT_LOOP_OUTPUT_TOKENS, "token")
        self.event_loop_cache_read_input_tokens = histogram(names.STRANDS_EVENT_LOOP_CACHE_READ_INPUT_TOKENS, "token")
        self.event_loop_cache_write_input_tokens = histogram(names.STRANDS_EVENT_LOOP_CACHE_WRITE_INPUT_TOKENS, "token")
