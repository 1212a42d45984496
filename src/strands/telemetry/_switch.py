"""Whether anyone listens, found out without importing OpenTelemetry."""

import os

from .._base.replay import loaded

# OpenTelemetry can also load a provider from an entry point that one of these names.
_TRACER_NAMED = "OTEL_PYTHON_TRACER_PROVIDER" in os.environ
_METER_NAMED = "OTEL_PYTHON_METER_PROVIDER" in os.environ


def tracing_on() -> bool:
    """Tell whether anyone listens to spans: a global tracer provider, or a wrapper on a method of `Tracer`."""
    return _has_tracer_provider() or _has_tracer_wrapper()


def _has_tracer_wrapper() -> bool:
    # Braintrust, for one, builds its own spans from the calls that it wraps, and installs no provider.
    module = loaded("strands.telemetry.tracer")
    own_methods = getattr(module, "_OWN_METHODS", None)
    if own_methods is None:  # The module is not loaded, or another thread is still importing it.
        return False
    return any(vars(owner).get(name) is not method for (owner, name), method in own_methods.items())


def _has_tracer_provider() -> bool:
    api = loaded("opentelemetry.trace")
    # Should a release rename this variable, the answer is yes, which costs time and loses nothing.
    return _TRACER_NAMED or (api is not None and getattr(api, "_TRACER_PROVIDER", True) is not None)


def metering_on() -> bool:
    """Tell whether a global meter provider is installed."""
    api = loaded("opentelemetry.metrics._internal")
    return _METER_NAMED or (api is not None and getattr(api, "_METER_PROVIDER", True) is not None)


def disabled() -> bool:
    """Tell whether the environment turns this package's telemetry off."""
    return any(
        os.environ.get(name, "").strip().lower() == "true" for name in ("OTEL_SDK_DISABLED", "STRANDS_OTEL_DISABLED")
    )
