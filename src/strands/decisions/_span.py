"""The span around one decision. With no tracer installed, OpenTelemetry is not imported."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from ..telemetry._switch import tracing_on
from .types import DecisionResult, Uncertain


async def traced(question_keys: list[str], decide: Callable[[], Awaitable[DecisionResult]]) -> DecisionResult:
    if not tracing_on():
        return await decide()
    from opentelemetry.trace import StatusCode

    from ..telemetry.tracer import get_tracer

    opening: dict[str, Any] = {"gen_ai.operation.name": "decision", "gen_ai.decision.questions": question_keys}
    with get_tracer().tracer.start_as_current_span(
        "decision", attributes=opening, set_status_on_exception=False
    ) as span:
        try:
            result = await decide()
        except Exception as error:
            span.set_status(StatusCode.ERROR, str(error))
            raise
        span.set_attribute("gen_ai.decision.latency_ms", result.metadata.latency_ms)
        span.set_attribute("gen_ai.decision.answers", json.dumps(result.answers, default=_as_json))
        if result.usage is not None:
            span.set_attribute("gen_ai.usage.input_tokens", result.usage["inputTokens"])
            span.set_attribute("gen_ai.usage.output_tokens", result.usage["outputTokens"])
        span.set_status(StatusCode.OK)
        return result


def _as_json(answer: Uncertain) -> dict[str, Any]:
    reason = {} if answer.reason is None else {"reason": answer.reason}
    return {"uncertain": True, **reason}
