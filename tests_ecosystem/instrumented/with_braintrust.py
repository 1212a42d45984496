"""Print the spans that Braintrust builds, with no OpenTelemetry provider installed and nothing uploaded."""

from braintrust import logger, test_helpers
from braintrust.integrations.strands import StrandsIntegration
from braintrust.util import LazyValue

from tests_ecosystem.instrumented.scenario import print_records

# These differ from run to run, or are the implementation's own wording.
UNSTABLE = {"tracking_id", "event_loop_cycle_id", "strands_metrics", "metrics", "tools_config"}


def stable(value):
    if isinstance(value, dict):
        return {key: stable(each) for key, each in value.items() if key not in UNSTABLE}
    if isinstance(value, list):
        return [stable(each) for each in value]
    return value


def record(run):
    run()
    spans = sorted(uploads.pop(), key=lambda span: span["metrics"]["start"])
    positions = {span["span_id"]: position for position, span in enumerate(spans)}
    return [
        {
            "name": span["span_attributes"]["name"],
            "parents": [positions[parent] for parent in span.get("span_parents") or []],
            "ended": "end" in span["metrics"],
            "failed": "error" in span,
            **stable({part: span.get(part) for part in ("input", "output", "metadata")}),
        }
        for span in spans
    ]


with logger._internal_with_memory_background_logger() as uploads:
    logger._state._global_bg_logger = LazyValue(lambda: uploads, use_mutex=False)  # For other threads.
    test_helpers.simulate_login()
    test_helpers.init_test_logger("desk")
    assert StrandsIntegration.setup()
    print_records(record)
